// Facts about dtypes, and dispatch from a dtype to its C++ type.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>

#include "taper/dtype.h"

namespace taper {

inline constexpr std::array all_dtypes = {DType::Bool,    DType::UInt8,     DType::Int8,
                                          DType::Int16,   DType::Int32,     DType::Int64,
                                          DType::Float16, DType::BFloat16,  DType::Float32,
                                          DType::Float64, DType::Complex64, DType::Complex128};

/// In the order of promotion.
enum class Category : std::uint8_t { Bool, Integer, Floating, Complex };

Category category_of(DType dtype);
std::int64_t element_size(DType dtype);

inline bool is_floating(DType dtype) {
  return category_of(dtype) == Category::Floating;
}
inline bool is_complex(DType dtype) {
  return category_of(dtype) == Category::Complex;
}
inline bool is_half(DType dtype) {
  return dtype == DType::Float16 || dtype == DType::BFloat16;
}

/// The dtype of a complex dtype's parts. Any other dtype is its own.
DType real_dtype(DType dtype);

/// The smallest dtype that holds both, as `torch.promote_types` has it.
DType promote_types(DType left, DType right);

/// As in `torch.float32`, without the prefix.
std::string_view name_of(DType dtype);
std::string_view name_of(Device device);

/// Also takes PyTorch's aliases, such as `long` and `half`.
std::optional<DType> find_dtype(std::string_view name);

/// The dtype that scripts know by this number. Throws for one that Taper lacks.
DType dtype_from_code(std::int64_t code);

/// Exported programs and profiles number dtypes otherwise than scripts do.
std::optional<DType> dtype_from_exported_code(std::int64_t code);
int exported_code_of(DType dtype);

/// Calls `visitor.operator()<T>()` with the element type of `dtype`.
template <typename Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::Bool:
      return visitor.template operator()<bool>();
    case DType::UInt8:
      return visitor.template operator()<std::uint8_t>();
    case DType::Int8:
      return visitor.template operator()<std::int8_t>();
    case DType::Int16:
      return visitor.template operator()<std::int16_t>();
    case DType::Int32:
      return visitor.template operator()<std::int32_t>();
    case DType::Int64:
      return visitor.template operator()<std::int64_t>();
    case DType::Float16:
      return visitor.template operator()<Float16>();
    case DType::BFloat16:
      return visitor.template operator()<BFloat16>();
    case DType::Float32:
      return visitor.template operator()<float>();
    case DType::Float64:
      return visitor.template operator()<double>();
    case DType::Complex64:
      return visitor.template operator()<std::complex<float>>();
    case DType::Complex128:
      break;
  }
  return visitor.template operator()<std::complex<double>>();
}

}  // namespace taper
