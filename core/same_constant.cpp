#include "core/same_constant.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/value.h"

namespace taper {
namespace {

// What tells apart two constants of one kind, other than strings and sequences.
std::array<std::uint64_t, 2> bits_of(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::None:
      return {};
    case Value::Kind::Bool:
    case Value::Kind::Int:
    case Value::Kind::Device:
      return {static_cast<std::uint64_t>(ValueAccess::integer(value))};
    case Value::Kind::Float:
    case Value::Kind::Complex:
      return {std::bit_cast<std::uint64_t>(value.to_complex().real()),
              std::bit_cast<std::uint64_t>(value.to_complex().imag())};
    default:
      return {reinterpret_cast<std::uintptr_t>(identity_of(value))};
  }
}

}  // namespace

llvm::hash_code hash_constant(const Value& value) {
  if (value.kind() == Value::Kind::String) {
    return llvm::hash_value(value.to_string());
  }
  if (!is_sequence(value)) {
    const auto [low, high] = bits_of(value);
    return llvm::hash_combine(low, high);
  }
  llvm::hash_code hash(0);
  for (const Value& item : items_of(value)) {
    hash = llvm::hash_combine(hash, hash_constant(item));
  }
  return hash;
}

bool is_same_constant(const Value& left, const Value& right) {
  if (left.kind() != right.kind()) {
    return false;
  }
  if (left.kind() == Value::Kind::String) {
    return left.to_string() == right.to_string();
  }
  return is_sequence(left) ? std::ranges::equal(items_of(left), items_of(right), is_same_constant)
                           : bits_of(left) == bits_of(right);
}

}  // namespace taper
