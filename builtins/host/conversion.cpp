#include "builtins/host/conversion.h"

#include <charconv>
#include <cmath>
#include <string>

#include <llvm/ADT/StringExtras.h>

#include "builtins/host/elements.h"
#include "builtins/host/thunk.h"
#include "core/device_name.h"
#include "core/dict.h"
#include "core/error.h"
#include "core/format.h"
#include "core/tensor.h"

namespace taper::host {
namespace {

/// A number's text without its surrounding space, its sign, or the underscores between its digits.
struct Numeral {
  bool is_negative = false;
  std::string digits{};
};

Numeral numeral_in(std::string_view text) {
  llvm::StringRef rest = llvm::StringRef(text).trim();
  Numeral numeral{rest.consume_front("-")};
  if (!numeral.is_negative) {
    rest.consume_front("+");
  }
  for (std::size_t index = 0; index < rest.size(); ++index) {
    const bool is_separator = rest[index] == '_' && index > 0 && index + 1 < rest.size() &&
                              llvm::isHexDigit(rest[index - 1]) &&
                              llvm::isHexDigit(rest[index + 1]);
    if (!is_separator) {
      numeral.digits += llvm::toLower(rest[index]);
    }
  }
  return numeral;
}

Int int_from_text_in_base(std::string_view text, Int base) {
  if (base < 2 || base > 36) {
    fail("ValueError: the base of an int must be from 2 to 36, not {}", base);
  }
  const Numeral numeral = numeral_in(text);
  llvm::StringRef digits = numeral.digits;
  digits.consume_front(base == 16 ? "0x" : base == 8 ? "0o" : base == 2 ? "0b" : "");

  std::uint64_t magnitude = 0;
  const auto [end, error] =
      std::from_chars(digits.begin(), digits.end(), magnitude, static_cast<int>(base));
  if (error == std::errc::invalid_argument || end != digits.end()) {
    fail("ValueError: invalid literal for int() with base {}: {}", base, quote(text));
  }
  const std::uint64_t limit = (std::uint64_t{1} << 63) - (numeral.is_negative ? 0 : 1);
  if (error != std::errc() || magnitude > limit) {
    fail("OverflowError: {} does not fit in a 64-bit int", quote(text));
  }
  return static_cast<Int>(numeral.is_negative ? 0 - magnitude : magnitude);
}

Int int_from_text(std::string_view text) {
  return int_from_text_in_base(text, 10);
}

double real_from_text(std::string_view text) {
  const Numeral numeral = numeral_in(text);
  const llvm::StringRef digits = numeral.digits;
  double magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude);
  if (error == std::errc::invalid_argument || end != digits.end() || digits.starts_with("-") ||
      digits.contains('(')) {
    fail("ValueError: could not convert string to float: {}", quote(text));
  }
  // Unlike from_chars, this rounds what is out of range to zero or infinity.
  if (error == std::errc::result_out_of_range) {
    digits.getAsDouble(magnitude);
  }
  return numeral.is_negative ? -magnitude : magnitude;
}

template <typename To, typename From>
To widened(From value) {
  return static_cast<To>(value);
}

Complex complex_from_parts(const Value& real, const Value& imaginary) {
  return {real_from_number(as_number_if_tensor(real)),
          real_from_number(as_number_if_tensor(imaginary))};
}

double real_part(Complex number) {
  return number.real();
}

double imaginary_part(Complex number) {
  return number.imag();
}

Complex conjugate(Complex number) {
  return std::conj(number);
}

Value device_from_text(std::string_view text) {
  const std::optional<Value> device = parse_device(text);
  if (!device) {
    fail("{} is no device, as 'cpu' and 'cuda:0' are", quote(text));
  }
  return *device;
}

Value device_with_index(std::string_view type, Int index) {
  return device_from_text(fmt::format("{}:{}", type, index));
}

std::string type_of_device(const Value& device) {
  return std::string(device_type(device));
}

Value index_of_device(const Value& device) {
  const std::optional<int> index = device_index(device);
  return index ? Value(*index) : Value();
}

Value unwrap_optional(const Value& optional) {
  if (optional.is_none()) {
    fail("expected a value, but got None");
  }
  return optional;
}

constexpr auto conversion_rows = std::to_array<Row>({
    {"aten::Bool.bool(bool a) -> bool", first_argument},
    {"aten::Bool.int(int a) -> bool", thunk<widened<bool, Int>>},
    {"aten::Bool.float(float a) -> bool", thunk<widened<bool, double>>},
    {"aten::Bool.Scalar(Scalar a) -> bool", thunk<is_true>},
    {"aten::Bool.str(str a) -> bool", thunk<is_true>},
    {"aten::Bool.tuple(AnyTupleType a) -> bool", thunk<is_true>, moves},
    {"aten::Bool.list(t[] a) -> bool", thunk<is_true>, moves},
    {"aten::Bool.dict(Dict(k, t) a) -> bool", thunk<is_true>, moves},
    {"aten::Bool.Tensor(Tensor a) -> bool", thunk<is_true>, reads},

    {"aten::Int.int(int a) -> int", first_argument},
    {"aten::Int.bool(bool a) -> int", thunk<widened<Int, Int>>},
    {"aten::Int.float(float a) -> int", thunk<int_from_real>},
    {"aten::Int.Scalar(Scalar a) -> int", thunk<int_from_number>},
    {"aten::Int.str(str a) -> int", thunk<int_from_text>},
    {"aten::Int.str_base(str a, int base) -> int", thunk<int_from_text_in_base>},

    {"aten::Float.float(float a) -> float", first_argument},
    {"aten::Float.int(int a) -> float", thunk<widened<double, Int>>},
    {"aten::Float.bool(bool a) -> float", thunk<widened<double, Int>>},
    {"aten::Float.Scalar(Scalar a) -> float", thunk<real_from_number>},
    {"aten::Float.str(str a) -> float", thunk<real_from_text>},

    {"aten::Complex.Scalar(Scalar a) -> complex", thunk<widened<Complex, Complex>>},
    {"aten::Complex.Scalar_Scalar(Scalar real, Scalar imag) -> complex", thunk<complex_from_parts>},
    {"aten::Complex.Tensor_Scalar(Tensor real, Scalar imag) -> complex", thunk<complex_from_parts>,
     reads},
    {"aten::Complex.Scalar_Tensor(Scalar real, Tensor imag) -> complex", thunk<complex_from_parts>,
     reads},
    {"aten::Complex.Tensor_Tensor(Tensor real, Tensor imag) -> complex", thunk<complex_from_parts>,
     reads},
    {"aten::real.complex(complex a) -> float", thunk<real_part>},
    {"aten::imag.complex(complex a) -> float", thunk<imaginary_part>},
    {"aten::conjugate.complex(complex a) -> complex", thunk<conjugate>},

    {"aten::device(str a) -> Device", thunk<device_from_text>},
    {"aten::device.of_type(*, str type) -> Device", thunk<device_from_text>},
    {"aten::device.with_index(str type, int index) -> Device", thunk<device_with_index>},
    {"aten::device.Device(Device a) -> Device", first_argument},
    {"prim::type(Device self) -> str", thunk<type_of_device>},
    {"prim::index(Device self) -> int?", thunk<index_of_device>},

    {"aten::_unwrap_optional(t(a)? optional) -> t(a)", thunk<unwrap_optional>, moves},
    {"prim::unchecked_unwrap_optional(t(a)? optional) -> t(a)", thunk<unwrap_optional>, moves},
});

void require_real(const Value& number, std::string_view target) {
  if (number.kind() == Value::Kind::Complex) {
    fail("TypeError: cannot convert the complex number {} to {}", repr(number), target);
  }
}

}  // namespace

bool is_true(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::None:
      return false;
    case Value::Kind::String:
      return !value.to_string().empty();
    case Value::Kind::Tensor:
      if (tensor_of(value).numel() != 1) {
        fail("the truth of a tensor with {} elements is ambiguous: use any() or all()",
             tensor_of(value).numel());
      }
      return is_true(only_element(value));
    case Value::Kind::List:
    case Value::Kind::Tuple:
      return !items_of(value).empty();
    case Value::Kind::Dict:
      return dict_of(value).size() > 0;
    case Value::Kind::Opaque:
      throw NotKnownYet{};
    default:
      return !is_number(value) || value.to_complex() != 0.0;
  }
}

Int int_from_real(double real) {
  constexpr double limit = 0x1p63;
  if (std::isnan(real) || real < -limit || real >= limit) {
    fail("{}: cannot convert the float {} to an int",
         std::isnan(real) ? "ValueError" : "OverflowError", format_float(real));
  }
  return static_cast<Int>(real);
}

Int int_from_number(const Value& number) {
  require_real(number, "an int");
  return number.kind() == Value::Kind::Float ? int_from_real(number.to_float()) : number.to_int();
}

double real_from_number(const Value& number) {
  require_real(number, "a float");
  return number.to_float();
}

llvm::ArrayRef<Row> conversion_operators() {
  return conversion_rows;
}

}  // namespace taper::host
