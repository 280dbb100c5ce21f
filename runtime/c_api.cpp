#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/dict.h"
#include "core/error.h"
#include "core/exceptions.h"
#include "core/tensor.h"
#include "core/value.h"
#include "taper/c.h"
#include "taper/dlpack.h"
#include "taper/library.h"

// NOLINTBEGIN(readability-identifier-naming): the names are C's.
struct taper_module : taper::Module {};
struct taper_function : taper::Function {};
struct taper_value : taper::Value {};
// NOLINTEND(readability-identifier-naming)

namespace taper {
namespace {

static_assert(TAPER_OBJECT == static_cast<int>(Value::Kind::Object) &&
              TAPER_CUDA == static_cast<int>(Backend::CUDA) &&
              TAPER_RESOURCE_ERROR == 1 + static_cast<int>(ErrorKind::Resource));

std::optional<Error>& last_error() {
  thread_local std::optional<Error> error;
  return error;
}

template <typename T>
T& given(T* pointer) {
  if (pointer == nullptr) {
    fail(ErrorKind::Input, "an argument is a null pointer");
  }
  return *pointer;
}

// What `make` gives becomes a new handle, if the output is for one.
template <typename Output, typename Make>
taper_status give(Output* output, Make make) noexcept {
  try {
    using Handle = std::remove_pointer_t<Output>;
    given(output);
    if constexpr (std::is_assignable_v<Output&, decltype(make())> &&
                  !std::is_same_v<Handle, taper_value>) {
      *output = make();
    } else {
      *output = new Handle{make()};
    }
    return TAPER_OK;
  } catch (...) {
    return static_cast<taper_status>(
        1 + static_cast<int>(last_error().emplace(current_error()).kind()));
  }
}

const Library& library_for_c() {
  static const Library library;
  return library;
}

Options options_from(const taper_options* options) {
  if (options == nullptr) {
    return {};
  }
  if (options->backend < TAPER_CPU || options->backend > TAPER_CUDA) {
    fail(ErrorKind::Input, "{} is no backend", options->backend);
  }
  return {.backend = static_cast<Backend>(options->backend),
          .threads = options->threads,
          .cache_directory = options->cache_directory != nullptr ? options->cache_directory : ""};
}

template <typename T>
std::span<T> given_array(T* items, std::size_t count) {
  return {count > 0 ? &given(items) : items, count};
}

std::vector<Value> values_from(taper_value* const* items, std::size_t count) {
  std::vector<Value> values;
  std::ranges::transform(given_array(items, count), std::back_inserter(values),
                         [](const Value* item) { return given(item); });
  return values;
}

std::size_t length_of(const Value& value) {
  if (!is_sequence(value) && value.kind() != Value::Kind::Dict) {
    fail(ErrorKind::Input, "expected a list, a tuple or a dict, but got a {}",
         name_of(value.kind()));
  }
  return is_sequence(value) ? items_of(value).size() : dict_of(value).size();
}

Value item_at(const Value& value, std::size_t index) {
  if (index >= length_of(value)) {
    fail(ErrorKind::Input, "there is no item {} among {}", index, length_of(value));
  }
  if (is_sequence(value)) {
    return items_of(value)[index];
  }
  const auto& [key, item] = *std::next(dict_of(value).begin(), static_cast<std::ptrdiff_t>(index));
  return Value::tuple({key, item});
}

Tensor tensor_from(const taper_tensor_view& view) {
  if (view.rank < 0 || std::cmp_greater(view.rank, max_rank)) {
    fail(ErrorKind::Input, "a tensor cannot have {} dimensions", view.rank);
  }
  const auto sizes = given_array(view.sizes, view.rank);
  Tensor tensor = Tensor::from_blob(
      view.data, {sizes.begin(), sizes.end()}, dtype_from_code(view.dtype),
      {{view.strides, view.strides != nullptr ? view.strides + view.rank : nullptr},
       view.is_on_gpu ? Device::CUDA : Device::CPU});
  tensor->storage->is_read_only = view.is_read_only;
  return tensor;
}

}  // namespace

// GCC does not carry `TAPER_API` over to definitions in a namespace.
#pragma GCC visibility push(default)
extern "C" {

const char* taper_last_error() {
  return last_error() ? last_error()->what() : "";
}

taper_status taper_compile(const char* source, const taper_options* options,
                           taper_module** module) {
  return give(module,
              [&] { return library_for_c().compile(&given(source), options_from(options)); });
}

taper_status taper_load(const char* path, const taper_options* options, taper_module** module) {
  return give(module, [&] { return library_for_c().load(&given(path), options_from(options)); });
}

taper_status taper_load_from_memory(const void* bytes, size_t size, const taper_options* options,
                                    taper_module** module) {
  return give(module, [&] {
    return library_for_c().load_from_memory(given_array(static_cast<const std::byte*>(bytes), size),
                                            options_from(options));
  });
}

taper_status taper_module_function(const taper_module* module, const char* name,
                                   taper_function** function) {
  return give(function, [&] {
    return name != nullptr ? given(module).function(name) : given(module).function();
  });
}

taper_status taper_function_with_gradients(const taper_function* function, const char* const* names,
                                           size_t count, const taper_value* output,
                                           taper_function** result) {
  return give(result, [&] {
    std::vector<std::string> all;
    std::ranges::transform(given_array(names, count), std::back_inserter(all),
                           [](const char* name) { return std::string(&given(name)); });
    return given(function).with_gradients(all, output != nullptr ? Value(*output) : Value());
  });
}

taper_status taper_call(const taper_function* function, taper_value* const* arguments, size_t count,
                        taper_value** result) {
  return give(result, [&] { return given(function).call(values_from(arguments, count)); });
}

taper_status taper_none(taper_value** value) {
  return give(value, [&] { return Value(); });
}

taper_status taper_bool(bool flag, taper_value** value) {
  return give(value, [&] { return Value(flag); });
}

taper_status taper_int(int64_t number, taper_value** value) {
  return give(value, [&] { return Value(number); });
}

taper_status taper_float(double number, taper_value** value) {
  return give(value, [&] { return Value(number); });
}

taper_status taper_string(const char* text, size_t size, taper_value** value) {
  return give(value, [&] {
    return Value(std::string(given_array(text, size).begin(), given_array(text, size).end()));
  });
}

taper_status taper_list(taper_value* const* items, size_t count, taper_value** value) {
  return give(value, [&] { return Value::list(values_from(items, count)); });
}

taper_status taper_tuple(taper_value* const* items, size_t count, taper_value** value) {
  return give(value, [&] { return Value::tuple(values_from(items, count)); });
}

taper_status taper_dict(taper_value* const* keys, taper_value* const* items, size_t count,
                        taper_value** value) {
  return give(value, [&] {
    std::vector<Dict::Entry> entries;
    std::ranges::transform(
        values_from(keys, count), values_from(items, count), std::back_inserter(entries),
        [](const Value& key, const Value& item) { return Dict::Entry(key, item); });
    return Value::dict(entries);
  });
}

int32_t taper_value_kind(const taper_value* value) {
  return value != nullptr ? static_cast<int32_t>(value->kind()) : 0;
}

taper_status taper_value_to_int(const taper_value* value, int64_t* number) {
  return give(number, [&] { return given(value).to_int(); });
}

taper_status taper_value_to_float(const taper_value* value, double* number) {
  return give(number, [&] { return given(value).to_float(); });
}

taper_status taper_value_to_string(const taper_value* value, size_t* size, const char** text) {
  return give(text, [&] {
    given(size) = given(value).to_string().size();
    return value->to_string().c_str();
  });
}

taper_status taper_value_length(const taper_value* value, size_t* length) {
  return give(length, [&] { return length_of(given(value)); });
}

taper_status taper_value_item(const taper_value* value, size_t index, taper_value** item) {
  return give(item, [&] { return item_at(given(value), index); });
}

taper_status taper_tensor(const taper_tensor_view* view, taper_value** value) {
  return give(value, [&] { return Value(tensor_from(given(view))); });
}

taper_status taper_value_to_tensor(const taper_value* value, taper_tensor_view* view) {
  return give(view, [&] {
    const Tensor tensor = given(value).to_tensor();
    return taper_tensor_view{tensor.raw_data(),
                             static_cast<int32_t>(tensor.dtype()),
                             static_cast<int32_t>(tensor.dim()),
                             tensor.sizes().data(),
                             tensor.strides().data(),
                             tensor.is_read_only(),
                             tensor.device() == Device::CUDA};
  });
}

taper_status taper_tensor_contiguous(const taper_value* value, taper_value** result) {
  return give(result, [&] { return Value(given(value).to_tensor().to(Device::CPU).contiguous()); });
}

taper_status taper_tensor_from_dlpack(DLManagedTensorVersioned* managed, taper_value** value) {
  return give(value, [&] { return Value(from_dlpack(managed)); });
}

taper_status taper_tensor_to_dlpack(const taper_value* value, DLManagedTensorVersioned** managed) {
  return give(managed, [&] { return to_dlpack_versioned(given(value).to_tensor()); });
}

void taper_module_free(taper_module* module) {
  delete module;
}

void taper_function_free(taper_function* function) {
  delete function;
}

void taper_value_free(taper_value* value) {
  delete value;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace taper
