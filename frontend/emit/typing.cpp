#include "frontend/emit/typing.h"

#include <algorithm>
#include <array>

namespace taper::frontend {
namespace {

constexpr std::array number_kinds = {ir::TypeKind::Bool, ir::TypeKind::Int, ir::TypeKind::Float,
                                     ir::TypeKind::Complex};

bool can_mix(const ir::Type& left, const ir::Type& right) {
  if (ir::is_subtype(left, right) || ir::is_subtype(right, left) || left.is(ir::TypeKind::None) ||
      right.is(ir::TypeKind::None) || (is_numeric(left) && is_numeric(right))) {
    return true;
  }
  if (is_optional(left) || is_optional(right)) {
    return can_mix(ir::without_none(left), ir::without_none(right));
  }
  return left.is(ir::TypeKind::Tuple) && right.is(ir::TypeKind::Tuple) &&
         left.name() == right.name() &&
         std::ranges::equal(left.elements(), right.elements(), can_mix);
}

void classify(const ir::Type& member, const TypePattern& pattern, Partition& result) {
  const auto covers = [&](const ir::Type& type) { return ir::is_subtype(member, type); };
  if (llvm::is_contained(pattern.kinds, member.kind()) || llvm::any_of(pattern.types, covers)) {
    result.matching.push_back(member);
    return;
  }
  result.others.push_back(member);
  for (const ir::Type& type : pattern.types) {
    if (ir::is_subtype(type, member)) {
      result.matching.push_back(type);
    }
  }
  if (member.is(ir::TypeKind::Any)) {
    for (const ir::TypeKind kind : pattern.kinds) {
      result.matching.push_back(kind == ir::TypeKind::Dict ? ir::Type::dict(member, member)
                                                           : ir::Type::list(member));
    }
  }
}

}  // namespace

std::optional<ir::Type> unify(const ir::Type& left, const ir::Type& right,
                              const std::optional<ir::Type>& declared) {
  if (left == right) {
    return left;
  }
  if (!can_mix(left, right) &&
      !(declared && ir::is_subtype(left, *declared) && ir::is_subtype(right, *declared))) {
    return std::nullopt;
  }
  if (is_optional(left) || is_optional(right)) {
    const auto present = [](const ir::Type& type, const ir::Type& other) {
      return ir::without_none(type.is(ir::TypeKind::None) ? other : type);
    };
    return either({ir::join(present(left, right), present(right, left)), ir::TypeKind::None});
  }
  return either(ir::join(left, right));
}

ir::Type either(llvm::ArrayRef<ir::Type> members) {
  const ir::Type type = ir::Type::union_of(members);
  const bool has_all_numbers = std::ranges::all_of(
      number_kinds, [&](ir::TypeKind kind) { return ir::is_subtype(kind, type); });
  return has_all_numbers ? ir::Type::union_of({ir::TypeKind::Number, type}) : type;
}

Partition partition(const ir::Type& type, const TypePattern& pattern) {
  Partition result;
  for (const ir::Type& member : ir::members_of(type)) {
    if (!member.is(ir::TypeKind::Number)) {
      classify(member, pattern, result);
      continue;
    }
    for (const ir::TypeKind kind : number_kinds) {
      classify(kind, pattern, result);
    }
  }
  return result;
}

}  // namespace taper::frontend
