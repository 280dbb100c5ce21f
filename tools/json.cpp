#include "tools/json.h"

#include <cmath>

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/JSON.h>

#include "core/device_name.h"
#include "core/dict.h"
#include "core/error.h"
#include "core/format.h"
#include "core/tensor.h"

namespace taper::tools {
namespace {

std::string json_string(llvm::StringRef text) {
  std::string json;
  llvm::raw_string_ostream(json) << llvm::json::Value(
      llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text));
  return json;
}

// LLVM's writer would print -0.0 as an integer, and lose its sign.
std::string json_float(double value) {
  return std::isfinite(value) ? format_float(value) : fmt::format("\"{}\"", format_float(value));
}

std::string json_number(const Value& number) {
  switch (number.kind()) {
    case Value::Kind::Bool:
      return number.to_bool() ? "true" : "false";
    case Value::Kind::Int:
      return std::to_string(number.to_int());
    case Value::Kind::Float:
      return json_float(number.to_float());
    default:
      return fmt::format("[{}, {}]", json_float(number.to_complex().real()),
                         json_float(number.to_complex().imag()));
  }
}

constexpr std::array kind_names = {"dense", "coo", "coo", "csr", "csc", "nested", "quantised"};

std::string json_tensor(const Tensor& tensor) {
  std::string data;
  for_each_element(tensor.to(Device::CPU), [&](const std::byte* element) {
    data += data.empty() ? "" : ", ";
    data += json_number(load_element(tensor.dtype(), element));
  });
  return fmt::format(R"({{"dtype": "{}", "shape": {}, "data": [{}]}})", name_of(tensor.dtype()),
                     format_shape(tensor->sizes), data);
}

template <typename Items, typename Convert>
std::string json_array(const Items& items, Convert convert) {
  std::string json = "[";
  llvm::interleave(items, [&](const auto& item) { json += convert(item); }, [&] { json += ", "; });
  return json + "]";
}

std::string json_value(const Value& value, int depth) {
  check_result_depth(depth);
  const auto item = [&](const Value& inner) { return json_value(inner, depth + 1); };
  const auto pair = [&](const auto& entry) {
    return fmt::format("[{}, {}]", item(entry.first), item(entry.second));
  };

  switch (value.kind()) {
    case Value::Kind::Bool:
    case Value::Kind::Int:
      return json_number(value);
    case Value::Kind::Float:
    case Value::Kind::Complex:
      return fmt::format(R"({{"{}": {}}})", name_of(value.kind()), json_number(value));
    case Value::Kind::Device:
      return fmt::format(R"({{"device": "{}"}})", device_name(value));
    case Value::Kind::String:
      return json_string(value.to_string());
    case Value::Kind::Tensor:
      return tensor_of(value).kind == TensorKind::Dense
                 ? json_tensor(value.to_tensor())
                 : fmt::format(R"({{"kind": "{}", "shape": {}, "parts": {}}})",
                               kind_names.at(static_cast<std::size_t>(tensor_of(value).kind)),
                               format_shape(tensor_of(value).sizes), item(tensor_of(value).parts));
    case Value::Kind::List:
      return json_array(items_of(value), item);
    case Value::Kind::Tuple:
      return fmt::format(R"({{"tuple": {}}})", json_array(items_of(value), item));
    case Value::Kind::Dict:
      return fmt::format(R"({{"dict": {}}})", json_array(dict_of(value), pair));
    case Value::Kind::Object:
      return fmt::format(R"({{"class": {}, "attributes": {}}})",
                         json_string(object_of(value).class_name),
                         json_array(object_of(value).attributes, pair));
    case Value::Kind::None:
    case Value::Kind::Opaque:
      break;
  }
  return "null";
}

}  // namespace

void check_result_depth(int depth) {
  constexpr int max_depth = 500;
  if (depth > max_depth) {
    fail("the result holds itself, or is nested more than {} deep", max_depth);
  }
}

std::string to_json(const Value& value) {
  return json_value(value, 0);
}

std::string to_json(const Error& error) {
  return fmt::format(R"({{"error": {{"kind": "{}", "message": {}, "line": {}}}}})",
                     name_of(error.kind()), json_string(error.message()),
                     error.line() > 0 ? std::to_string(error.line()) : "null");
}

}  // namespace taper::tools
