// Any value that a script takes or returns.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "taper/dtype.h"
#include "taper/export.h"
#include "taper/tensor.h"

namespace taper {

/// As in Python, copies of a list, a dict, an object or a tensor name the same one. Many threads
/// may read one at once. Making one throws only if memory runs out, unless it says otherwise.
class TAPER_API Value {
 public:
  /// Later releases may add kinds.
  enum class Kind : std::uint8_t {
    None,
    Bool,
    Int,
    Float,
    Complex,
    Device,
    String,
    Tensor,
    List,
    Tuple,
    Dict,
    Object,  ///< An instance of a script class.
    Opaque,  ///< Internal to Taper. No call returns one.
  };

  Value() noexcept = default;
  Value(std::nullopt_t /*none*/) noexcept {}
  template <std::integral Integer>
  Value(Integer value) noexcept
      : kind_(std::same_as<Integer, bool> ? Kind::Bool : Kind::Int),
        number_{.integer = static_cast<std::int64_t>(value)} {}
  Value(double value) noexcept : kind_(Kind::Float), number_{.real = value} {}
  Value(std::complex<double> value);
  Value(DType dtype) noexcept : Value(static_cast<std::int64_t>(dtype)) {}
  Value(Device device) noexcept
      : kind_(Kind::Device), number_{.integer = static_cast<std::int64_t>(device)} {}
  Value(std::string text);
  /// Throws on a null pointer.
  Value(const char* text);
  Value(Tensor tensor) noexcept : kind_(Kind::Tensor), object_(std::move(tensor.impl_)) {}

  static Value list(std::vector<Value> items);
  static Value tuple(std::vector<Value> items);
  /// Keeps the entries' order. Of two equal keys, the later value wins.
  static Value dict(const std::vector<std::pair<Value, Value>>& entries);

  Kind kind() const noexcept { return kind_; }
  bool is_none() const noexcept { return kind_ == Kind::None; }

  /// Each throws if the value is of another kind, except that numbers widen as in Python:
  /// bool to int to float to complex. A reference is valid while any copy of the value lives.
  bool to_bool() const;
  std::int64_t to_int() const;
  double to_float() const;
  std::complex<double> to_complex() const;
  /// Also throws if it names a device that no tensor can be on, such as `cuda:1`.
  Device to_device() const;
  const std::string& to_string() const;
  Tensor to_tensor() const;
  const std::vector<Value>& to_list() const;
  const std::vector<Value>& to_tuple() const;
  std::vector<std::pair<Value, Value>> to_dict() const;

 private:
  friend struct ValueAccess;

  union Number {
    std::int64_t integer;
    double real;
  };

  Kind kind_ = Kind::None;
  Number number_{};
  std::shared_ptr<void> object_;
};

/// As a script's `print` would.
TAPER_API std::ostream& operator<<(std::ostream& stream, const Value& value);

/// A call's keyword arguments.
using Keywords = std::vector<std::pair<std::string, Value>>;

}  // namespace taper
