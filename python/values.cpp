#include "python/values.h"

#include <sstream>
#include <utility>

#include <nanobind/stl/complex.h>
#include <nanobind/stl/string.h>

#include "taper/dlpack.h"
#include "taper/error.h"

namespace taper::python {
namespace {

constexpr const char* versioned_name = "dltensor_versioned";

// What is looked up once, and kept for good.
struct Known {
  nb::handle ndarray, export_array, from_dlpack, dlpack_version, version_keyword;
  nb::handle plain, to_torch, torch_device;
} known;

// What NumPy and PyTorch take a result from.
struct Exporter {
  Tensor tensor;
};

struct ScriptObject {
  Value value;
};

template <typename Managed>
Tensor take_from_capsule(nb::handle capsule, const char* name, const char* used_name) {
  void* const managed = PyCapsule_GetPointer(capsule.ptr(), name);
  if (managed == nullptr) {
    throw nb::python_error();
  }
  Tensor tensor = from_dlpack(static_cast<Managed*>(managed));
  PyCapsule_SetName(capsule.ptr(), used_name);
  return tensor;
}

Tensor from_capsule(nb::handle capsule) {
  return PyCapsule_IsValid(capsule.ptr(), versioned_name) != 0
             ? take_from_capsule<DLManagedTensorVersioned>(capsule, versioned_name,
                                                           "used_dltensor_versioned")
             : take_from_capsule<DLManagedTensor>(capsule, "dltensor", "used_dltensor");
}

nb::object to_capsule(const Exporter& exporter, const nb::kwargs& /*wishes*/) {
  const auto release_if_unused = [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, versioned_name) != 0) {
      from_capsule(capsule);
    }
  };
  return nb::steal(
      PyCapsule_New(to_dlpack_versioned(exporter.tensor), versioned_name, release_if_unused));
}

// Python's own limit, for a container that holds itself.
struct Nesting {
  Nesting() {
    if (Py_EnterRecursiveCall(" while converting a value") != 0) {
      throw nb::python_error();
    }
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { Py_LeaveRecursiveCall(); }
};

}  // namespace

void define_values(nb::module_& module) {
  const auto kept = [](nb::object object) { return object.release(); };
  const nb::module_ numpy = nb::module_::import_("numpy");
  const nb::module_ helpers = nb::module_::import_("taper._values");
  known = {kept(numpy.attr("ndarray")),
           kept(numpy.attr("ndarray").attr("__dlpack__")),
           kept(numpy.attr("from_dlpack")),
           kept(nb::make_tuple(1, 0)),
           kept(nb::make_tuple(nb::steal(PyUnicode_InternFromString("max_version")))),
           kept(helpers.attr("plain")),
           kept(helpers.attr("to_torch")),
           kept(helpers.attr("torch_device"))};

  nb::enum_<Device>(module, "Device").value("cpu", Device::CPU).value("cuda", Device::CUDA);
  nb::class_<Exporter>(module, "_Exporter").def("__dlpack__", to_capsule);
  nb::class_<ScriptObject>(module, "Object").def("__repr__", [](const ScriptObject& object) {
    return (std::ostringstream() << object.value).str();
  });
}

Value Converter::from_array(nb::handle array) {
  has_numpy_ = true;
  const std::array arguments = {array.ptr(), known.dlpack_version.ptr()};
  const nb::object capsule = nb::steal(PyObject_Vectorcall(
      known.export_array.ptr(), arguments.data(), 1, known.version_keyword.ptr()));
  if (capsule.is_valid()) {
    try {
      return from_capsule(capsule);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Input) {
        throw;
      }
    }
  }
  PyErr_Clear();
  return from_capsule(known.plain(array)[0]);  // It runs backwards, or has another byte order.
}

Value Converter::from_container(nb::handle container) {
  const Nesting nesting;
  if (!nb::isinstance<nb::dict>(container)) {
    std::vector<Value> items = to_values(container);
    return nb::isinstance<nb::list>(container) ? Value::list(std::move(items))
                                               : Value::tuple(std::move(items));
  }
  std::vector<std::pair<Value, Value>> entries;
  for (const nb::handle entry : container.attr("items")()) {
    entries.emplace_back(to_value(entry[0]), to_value(entry[1]));
  }
  return Value::dict(entries);
}

Value Converter::to_value(nb::handle object) {
  PyObject* const raw = object.ptr();
  if (PyType_IsSubtype(Py_TYPE(raw), reinterpret_cast<PyTypeObject*>(known.ndarray.ptr())) != 0) {
    return from_array(object);
  }
  if (object.is_none() || PyBool_Check(raw)) {
    return object.is_none() ? Value() : Value(raw == Py_True);
  }
  if (PyLong_CheckExact(raw)) {
    const std::int64_t number = PyLong_AsLongLong(raw);
    return PyErr_Occurred() != nullptr ? throw nb::python_error() : number;
  }
  if (PyFloat_Check(raw) || PyComplex_Check(raw)) {
    return PyFloat_Check(raw) ? Value(PyFloat_AsDouble(raw))
                              : Value(nb::cast<std::complex<double>>(object));
  }
  if (PyUnicode_CheckExact(raw)) {
    return nb::cast<std::string>(object);
  }
  if (PyList_Check(raw) || PyTuple_Check(raw) || PyDict_Check(raw)) {
    return from_container(object);
  }
  if (PyCapsule_CheckExact(raw)) {
    return from_capsule(object);
  }
  if (nb::isinstance<ScriptObject>(object)) {
    return nb::cast<const ScriptObject&>(object).value;
  }
  if (Device device{}; nb::try_cast(object, device, /*convert=*/false)) {
    return device;
  }
  const Nesting nesting;
  const nb::object answer = known.plain(object);
  has_torch_ = has_torch_ || nb::cast<bool>(answer[1]);
  return to_value(answer[0]);
}

std::vector<Value> Converter::to_values(nb::handle items) {
  std::vector<Value> values;
  values.reserve(nb::len_hint(items));
  for (const nb::handle item : items) {
    values.push_back(to_value(item));
  }
  return values;
}

Keywords Converter::to_keywords(const nb::dict& keywords) {
  Keywords converted;
  converted.reserve(keywords.size());
  for (const auto [name, value] : keywords) {
    converted.emplace_back(nb::cast<std::string>(name), to_value(value));
  }
  return converted;
}

bool Converter::gives_torch() const {
  return has_torch_ ||
         (!has_numpy_ && nb::borrow<nb::dict>(PyImport_GetModuleDict()).contains("torch"));
}

nb::object Converter::to_python(const Value& value) const {
  const auto list_of = [&](const std::vector<Value>& items) {
    const Nesting nesting;
    nb::list list;
    for (const Value& item : items) {
      list.append(to_python(item));
    }
    return list;
  };
  switch (value.kind()) {
    case Value::Kind::None:
      return nb::none();
    case Value::Kind::Bool:
      return nb::bool_(value.to_bool());
    case Value::Kind::Int:
      return nb::int_(value.to_int());
    case Value::Kind::Float:
      return nb::float_(value.to_float());
    case Value::Kind::Complex:
      return nb::cast(value.to_complex());
    case Value::Kind::String:
      return nb::cast(value.to_string());
    case Value::Kind::Device:
      return gives_torch() ? known.torch_device(value.to_device()) : nb::cast(value.to_device());
    case Value::Kind::Tensor:
      return (gives_torch() ? known.to_torch : known.from_dlpack)(Exporter{value.to_tensor()});
    case Value::Kind::List:
      return list_of(value.to_list());
    case Value::Kind::Tuple:
      return nb::tuple(list_of(value.to_tuple()));
    case Value::Kind::Dict: {
      const Nesting nesting;
      nb::dict dict;
      for (const auto& [key, item] : value.to_dict()) {
        dict[to_python(key)] = to_python(item);
      }
      return dict;
    }
    default:
      return nb::cast(ScriptObject{value});
  }
}

}  // namespace taper::python
