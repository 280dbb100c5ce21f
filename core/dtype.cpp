#include "core/dtype.h"

#include <algorithm>

#include "core/error.h"

namespace taper {
namespace {

struct DTypeRow {
  DType dtype;
  std::string_view name;
  std::string_view alias;
  Category category;
  std::int64_t size;
};

constexpr auto dtype_rows = std::to_array<DTypeRow>({
    {DType::Bool, "bool", "bool", Category::Bool, 1},
    {DType::UInt8, "uint8", "uint8", Category::Integer, 1},
    {DType::Int8, "int8", "int8", Category::Integer, 1},
    {DType::Int16, "int16", "short", Category::Integer, 2},
    {DType::Int32, "int32", "int", Category::Integer, 4},
    {DType::Int64, "int64", "long", Category::Integer, 8},
    {DType::Float16, "float16", "half", Category::Floating, 2},
    {DType::BFloat16, "bfloat16", "bfloat16", Category::Floating, 2},
    {DType::Float32, "float32", "float", Category::Floating, 4},
    {DType::Float64, "float64", "double", Category::Floating, 8},
    {DType::Complex64, "complex64", "cfloat", Category::Complex, 8},
    {DType::Complex128, "complex128", "cdouble", Category::Complex, 16},
});

constexpr auto rows_by_code = [] {
  std::array<DTypeRow, 16> rows{};
  for (const DTypeRow& row : dtype_rows) {
    rows[static_cast<std::size_t>(row.dtype)] = row;
  }
  return rows;
}();

const DTypeRow& row_of(DType dtype) {
  return rows_by_code[static_cast<std::size_t>(dtype)];
}

}  // namespace

Category category_of(DType dtype) {
  return row_of(dtype).category;
}
std::int64_t element_size(DType dtype) {
  return row_of(dtype).size;
}
std::string_view name_of(DType dtype) {
  return row_of(dtype).name;
}
std::string_view name_of(Device device) {
  return device == Device::CPU ? "cpu" : "cuda";
}

DType real_dtype(DType dtype) {
  if (!is_complex(dtype)) {
    return dtype;
  }
  return dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
}

DType promote_types(DType left, DType right) {
  if (left == right) {
    return left;
  }
  if (category_of(left) != category_of(right)) {
    const DType higher = category_of(left) > category_of(right) ? left : right;
    const bool needs_double = left == DType::Float64 || right == DType::Float64;
    return is_complex(higher) && needs_double ? DType::Complex128 : higher;
  }
  if (element_size(left) == element_size(right)) {  // Neither holds the other.
    return is_floating(left) ? DType::Float32 : DType::Int16;
  }
  return element_size(left) > element_size(right) ? left : right;
}

std::optional<DType> find_dtype(std::string_view name) {
  const auto* found = std::ranges::find_if(
      dtype_rows, [&](const DTypeRow& row) { return row.name == name || row.alias == name; });
  return found == dtype_rows.end() ? std::nullopt : std::optional(found->dtype);
}

std::optional<DType> dtype_from_exported_code(std::int64_t code) {
  const auto* found = std::ranges::find(all_dtypes, code, exported_code_of);
  return found != all_dtypes.end() ? std::optional(*found) : std::nullopt;
}

int exported_code_of(DType dtype) {
  return dtype == DType::BFloat16 ? 13 : static_cast<int>(dtype) + 1;
}

DType dtype_from_code(std::int64_t code) {
  if (code < 0 || code >= std::ssize(rows_by_code) || rows_by_code[code].name.empty()) {
    fail(ErrorKind::Unsupported, "dtype number {} is not one that Taper supports", code);
  }
  return static_cast<DType>(code);
}

}  // namespace taper
