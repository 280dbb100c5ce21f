#include "core/value.h"

#include <algorithm>
#include <array>

#include "core/budget.h"
#include "core/device_name.h"
#include "core/dict.h"
#include "core/error.h"
#include "core/exceptions.h"
#include "core/recycling.h"
#include "core/tensor.h"
#include "core/text.h"

namespace taper {
namespace {

void expect_kind(const Value& value, Value::Kind kind) {
  if (value.kind() != kind) {
    throwing_only_errors(
        [&] { fail("expected {}, but got {}", name_of(kind), name_of(value.kind())); });
  }
}

std::shared_ptr<IndexedText> shared_text(std::string text) {
  return throwing_only_errors([&] {
    const std::size_t bytes = text.capacity();
    return charged(std::make_shared<IndexedText>(std::move(text)), bytes);
  });
}

}  // namespace

Value::Value(std::complex<double> value)
    : kind_(Kind::Complex), object_(throwing_only_errors([&] {
        return charged(std::make_shared<std::complex<double>>(value));
      })) {}

Value::Value(std::string text) : kind_(Kind::String), object_(shared_text(std::move(text))) {}

Value::Value(const char* text) {
  if (text == nullptr) {
    fail(ErrorKind::Input, "a null pointer is not a string; None is std::nullopt");
  }
  *this = throwing_only_errors([&] { return std::string(text); });
}

bool Value::to_bool() const {
  expect_kind(*this, Kind::Bool);
  return number_.integer != 0;
}

std::int64_t Value::to_int() const {
  if (kind_ != Kind::Bool) {
    expect_kind(*this, Kind::Int);
  }
  return number_.integer;
}

double Value::to_float() const {
  if (kind_ == Kind::Bool || kind_ == Kind::Int) {
    return static_cast<double>(number_.integer);
  }
  expect_kind(*this, Kind::Float);
  return number_.real;
}

std::complex<double> Value::to_complex() const {
  if (is_number(*this) && kind_ != Kind::Complex) {
    return to_float();
  }
  expect_kind(*this, Kind::Complex);
  return *static_cast<const std::complex<double>*>(object_.get());
}

Device Value::to_device() const {
  expect_kind(*this, Kind::Device);
  if (device_type(*this) == name_of(Device::CPU)) {
    return Device::CPU;
  }
  if (device_type(*this) != name_of(Device::CUDA) || device_index(*this).value_or(0) != 0) {
    fail(ErrorKind::Unsupported, "the device '{}' is unsupported: tensors are on 'cpu' or 'cuda:0'",
         device_name(*this));
  }
  return Device::CUDA;
}

const std::string& Value::to_string() const {
  expect_kind(*this, Kind::String);
  return text_of(*this).bytes();
}

Tensor Value::to_tensor() const {
  expect_kind(*this, Kind::Tensor);
  return Tensor(std::static_pointer_cast<TensorImpl>(object_));
}

const std::vector<Value>& Value::to_list() const {
  expect_kind(*this, Kind::List);
  return items_of(*this);
}

const std::vector<Value>& Value::to_tuple() const {
  expect_kind(*this, Kind::Tuple);
  return items_of(*this);
}

std::vector<std::pair<Value, Value>> Value::to_dict() const {
  expect_kind(*this, Kind::Dict);
  const Dict& dict = dict_of(*this);
  return throwing_only_errors([&] { return std::vector<Dict::Entry>(dict.begin(), dict.end()); });
}

Value* Object::find(std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &std::pair<std::string, Value>::first);
  return found == attributes.end() ? nullptr : &found->second;
}

void Object::set(std::string_view name, Value value) {
  if (Value* slot = find(name)) {
    *slot = std::move(value);
  } else {
    attributes.emplace_back(name, std::move(value));
  }
}

Shape to_shape(const Value& list) {
  const std::vector<Value>& items = list.to_list();
  if (items.size() > max_rank) {
    fail("a tensor has at most {} dimensions, not {}", max_rank, items.size());
  }
  Shape shape;
  for (const Value& item : items) {
    shape.push_back(item.to_int());
  }
  return shape;
}

Value int_list(ShapeRef integers) {
  std::vector<Value> items = take_items(integers.size());
  items.assign(integers.begin(), integers.end());
  return Value::list(std::move(items));
}

std::string_view name_of(Value::Kind kind) {
  constexpr auto names = std::to_array<std::string_view>(
      {"NoneType", "bool", "int", "float", "complex", "Device", "str", "Tensor", "list", "tuple",
       "dict", "object", "opaque"});
  return names[static_cast<std::size_t>(kind)];
}

}  // namespace taper
