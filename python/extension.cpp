// The module `taper._native`. `taper/_native.pyi` describes it.
//
// Whatever can wait for a lock lets go of the GIL, since freeing an array takes that.

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "python/values.h"
#include "taper/taper.h"

namespace taper::python {
namespace {

using namespace nb::literals;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Ranges = std::vector<std::tuple<std::string, std::int64_t, std::int64_t>>;

auto without_gil(const auto& work) {
  const nb::gil_scoped_release released;
  return work();
}

nb::object call(const Function& function, nb::handle arguments, const nb::dict& keywords,
                const CallOptions& options) {
  Converter converter;
  const std::vector<Value> values = converter.to_values(arguments);
  const Keywords named = converter.to_keywords(keywords);
  return converter.to_python(without_gil([&] { return function.call(values, named, options); }));
}

// A module that remembers its default function.
struct CallableModule {
  Module module;
  Function forward{};
};

Options default_options() {
  const auto through = [](const char* module, const char* function) {
    return [=](std::string_view line) {
      const nb::gil_scoped_acquire held;
      nb::module_::import_(module).attr(function)(line);
    };
  };
  return {.print = through("builtins", "print"), .warn = through("warnings", "warn")};
}

// The callable must outlive the entry.
BundleEntry entry_for(const Function& function, const Ranges& ranges, nb::handle arguments_at) {
  BundleEntry entry{
      function, {}, [arguments_at](std::span<const std::int64_t> sizes) {
        const nb::gil_scoped_acquire held;
        return Converter().to_values(arguments_at(std::vector(sizes.begin(), sizes.end())));
      }};
  for (const auto& [name, least, most] : ranges) {
    entry.ranges.push_back({name, least, most});
  }
  return entry;
}

void define_errors(nb::module_& module) {
  const nb::handle type = PyErr_NewException("taper.Error", PyExc_RuntimeError, nullptr);
  module.attr("Error") = type;
  const auto translate = [](const std::exception_ptr& thrown, void* error_type) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      constexpr std::array kinds = {"compile", "runtime", "unsupported", "input", "resource"};
      const std::string report = error.what();
      const nb::object raised = nb::handle(static_cast<PyObject*>(error_type))(
          nb::steal(PyUnicode_DecodeUTF8(report.data(), std::ssize(report), "replace")));
      raised.attr("kind") = kinds.at(static_cast<std::size_t>(error.kind()));
      raised.attr("line") = error.line();
      PyErr_SetObject(raised.type().ptr(), raised.ptr());
    }
  };
  nb::register_exception_translator(translate, type.ptr());
}

void define_function(nb::module_& module) {
  nb::class_<Function>(module, "Function", nb::dynamic_attr(), nb::is_weak_referenceable())
      .def("__call__",
           [](const Function& self, const nb::args& arguments, const nb::kwargs& keywords) {
             return call(self, arguments, keywords, {});
           })
      .def(
          "call",
          [](const Function& self, nb::handle arguments, const std::optional<nb::dict>& keywords,
             std::optional<std::uint64_t> seed, std::optional<double> timeout,
             std::optional<std::size_t> max_memory) {
            CallOptions options{.seed = seed, .max_memory = max_memory};
            constexpr double forever = 1e9;
            if (timeout && *timeout < forever) {
              options.deadline = std::chrono::steady_clock::now() +
                                 std::chrono::duration_cast<std::chrono::nanoseconds>(
                                     std::chrono::duration<double>(std::max(*timeout, 0.0)));
            }
            return call(self, arguments, keywords.value_or(nb::dict()), options);
          },
          "arguments"_a, "keywords"_a = nb::none(), nb::kw_only(), "seed"_a = nb::none(),
          "timeout"_a = nb::none(), "max_memory"_a = nb::none())
      .def(
          "with_gradients",
          [](const Function& self, const std::vector<std::string>& names, nb::handle output) {
            const Value key = Converter().to_value(output);
            return without_gil([&] { return self.with_gradients(names, key); });
          },
          "names"_a, "output"_a = nb::none())
      .def_prop_ro("signature", &Function::signature)
      .def("__repr__",
           [](const Function& self) { return "<taper.Function " + self.signature() + ">"; });
}

void define_module(nb::module_& module) {
  const auto function = [](const CallableModule& self, std::optional<std::string_view> name) {
    return name ? self.module.function(*name) : self.module.function();
  };
  nb::class_<CallableModule>(module, "Module", nb::dynamic_attr())
      .def("function", function, "name"_a = nb::none(), WithoutGil())
      .def("__call__",
           [](CallableModule& self, const nb::args& arguments, const nb::kwargs& keywords) {
             if (!self.forward) {
               const Function found = without_gil([&] { return self.module.function(); });
               self.forward = self.forward ? self.forward : found;
             }
             return call(self.forward, arguments, keywords, {});
           })
      .def("__getattr__",
           [](const CallableModule& self, const std::string& name) {
             const nb::gil_scoped_release released;
             return std::ranges::binary_search(self.module.function_names(), name)
                        ? self.module.function(name)
                        : throw nb::attribute_error(("the module has no function " + name).c_str());
           })
      .def(
          "function_names", [](const CallableModule& self) { return self.module.function_names(); },
          WithoutGil())
      .def(
          "attribute_names",
          [](const CallableModule& self) { return self.module.attribute_names(); }, WithoutGil())
      .def("attribute",
           [](const CallableModule& self, std::string_view name) {
             return Converter().to_python(without_gil([&] { return self.module.attribute(name); }));
           })
      .def(
          "set_attribute",
          [](const CallableModule& self, std::string_view name, nb::handle given) {
            const Value value = Converter().to_value(given);
            without_gil([&] { self.module.set_attribute(name, value); });
          },
          "name"_a, "value"_a.none())
      .def("extra_files", [](const CallableModule& self) {
        nb::dict files;
        for (const auto& [name, contents] : self.module.extra_files()) {
          files[nb::cast(name)] = nb::bytes(contents.data(), contents.size());
        }
        return files;
      });
}

void define_library(nb::module_& module) {
  nb::enum_<Backend>(module, "Backend")
      .value("cpu", Backend::CPU)
      .value("reference", Backend::Reference)
      .value("cuda", Backend::CUDA);
  nb::class_<Options>(module, "Options")
      .def(nb::new_(&default_options))
      .def_rw("backend", &Options::backend)
      .def_rw("threads", &Options::threads)
      .def_rw("vary_all_sizes", &Options::vary_all_sizes)
      .def_rw("cache_directory", &Options::cache_directory)
      .def_rw("import_paths", &Options::import_paths)
      .def_rw("source_name", &Options::source_name);
  nb::class_<Registration>(module, "Registration")
      .def("destroy", &Registration::destroy, WithoutGil());
  nb::class_<Library>(module, "Library")
      .def(nb::init<>())
      .def(
          "compile",
          [](const Library& self, std::string_view source, const Options& options) {
            return CallableModule{self.compile(source, options)};
          },
          WithoutGil())
      .def(
          "load",
          [](const Library& self, const std::filesystem::path& path, const Options& options) {
            return CallableModule{self.load(path, options)};
          },
          WithoutGil())
      .def("load_from_memory",
           [](const Library& self, const nb::bytes& bytes, const Options& options) {
             const std::span contents(static_cast<const std::byte*>(bytes.data()), bytes.size());
             return CallableModule{
                 without_gil([&] { return self.load_from_memory(contents, options); })};
           })
      .def(
          "register_decomposition",
          [](Library& self, std::string_view name, std::string_view source) {
            return self.register_decomposition(name, source);
          },
          WithoutGil())
      .def(
          "register_derivative",
          [](Library& self, std::string_view name, std::string_view source) {
            return self.register_derivative(name, source);
          },
          WithoutGil());

  module.def("prepare",
             [](const Function& function, const Ranges& ranges, nb::handle arguments_at) {
               const BundleEntry entry = entry_for(function, ranges, arguments_at);
               without_gil([&] {
                 ranges.empty() ? function.prepare(std::span<const Value>(entry.arguments_at({})))
                                : function.prepare(entry.ranges, entry.arguments_at);
               });
             });
  module.def("write_bundle", [](const std::filesystem::path& path, const nb::list& given) {
    std::vector<BundleEntry> entries;
    entries.reserve(given.size());
    for (const nb::handle each : given) {
      entries.push_back(entry_for(nb::cast<Function>(each[0]), nb::cast<Ranges>(each[1]), each[2]));
      entries.back().name = nb::cast<std::string>(each[3]);
    }
    without_gil([&] { write_bundle(path, entries); });
  });
}

}  // namespace
}  // namespace taper::python

NB_MODULE(_native, module) {
  nanobind::set_leak_warnings(false);  // Functions that globals hold outlive the module.
  taper::python::define_errors(module);
  taper::python::define_values(module);
  taper::python::define_function(module);
  taper::python::define_module(module);
  taper::python::define_library(module);
}
