// The inside of a Value: unchecked access for code that knows the types, and script objects.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/layout.h"
#include "taper/value.h"

namespace taper {

/// An instance of a script class.
struct Object {
  std::string class_name;
  std::vector<std::pair<std::string, Value>> attributes{};

  /// Null if the attribute has not been set.
  Value* find(std::string_view name);
  void set(std::string_view name, Value value);
};

struct ValueAccess {
  static std::int64_t integer(const Value& value) { return value.number_.integer; }
  static double real(const Value& value) { return value.number_.real; }
  static void* object(const Value& value) { return value.object_.get(); }

  /// From a code of `core/device_name.cpp`.
  static Value device(std::int64_t code) {
    Value value = Device::CPU;
    value.number_.integer = code;
    return value;
  }

  /// How many handles share its object.
  static long use_count(const Value& value) { return value.object_.use_count(); }
  static std::weak_ptr<void> watch(const Value& value) { return value.object_; }

  static Value make(Value::Kind kind, std::shared_ptr<void> object) {
    Value value;
    value.kind_ = kind;
    value.object_ = std::move(object);
    return value;
  }

  /// Faster than assignment, since it leaves alone any object that `target` held.
  static void set_number(Value& target, const Value& number) {
    target.kind_ = number.kind_;
    target.number_ = number.number_;
  }
};

/// Bool, int, float or complex.
inline bool is_number(const Value& value) {
  return value.kind() >= Value::Kind::Bool && value.kind() <= Value::Kind::Complex;
}

/// A list or a tuple.
inline bool is_sequence(const Value& value) {
  return value.kind() == Value::Kind::List || value.kind() == Value::Kind::Tuple;
}

/// What `is` compares for values that live on the heap; null for the others.
inline const void* identity_of(const Value& value) {
  return ValueAccess::object(value);
}

/// What a list or a tuple holds. Taking the first item of a long list only leaves a gap, so that a
/// queue costs no more than a stack. The call that leaves a gap closes it before it ends, since
/// many threads may then read the list at once.
struct Sequence : std::vector<Value> {
  explicit Sequence(std::vector<Value> items) : std::vector<Value>(std::move(items)) {}

  llvm::MutableArrayRef<Value> after_gap() { return {data() + gap, size() - gap}; }
  void close_gap() noexcept;

  std::size_t gap = 0;
};

// These four do not check the kind.
inline Sequence& sequence_of(const Value& sequence) {
  return *static_cast<Sequence*>(ValueAccess::object(sequence));
}
inline std::vector<Value>& items_of(const Value& sequence) {
  Sequence& items = sequence_of(sequence);
  if (items.gap > 0) [[unlikely]] {
    items.close_gap();
  }
  return items;
}
inline TensorImpl& tensor_of(const Value& tensor) {
  return *static_cast<TensorImpl*>(ValueAccess::object(tensor));
}
inline Object& object_of(const Value& object) {
  return *static_cast<Object*>(ValueAccess::object(object));
}

Value make_object(std::string class_name);

/// Between a list of ints and a shape. Throws on more than `max_rank` items.
Shape to_shape(const Value& list);
Value int_list(ShapeRef integers);

/// As Python names it: `int`, `list`, `NoneType`.
std::string_view name_of(Value::Kind kind);

}  // namespace taper
