#include "decompositions/signature_fit.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "core/format.h"
#include "core/value.h"

namespace taper {
namespace {

// Tuples fit whatever their fields are called.
bool is_same_type(const ir::Type& left, const ir::Type& right) {
  if (left.is(ir::TypeKind::Tuple) && right.is(ir::TypeKind::Tuple)) {
    return std::ranges::equal(left.elements(), right.elements(), is_same_type);
  }
  return ir::without_facts(left) == ir::without_facts(right);
}

// A generator has no type of its own, so any annotation that admits None will do.
bool takes_parameter(const ir::Type& annotation, const ir::Type& expected) {
  return expected.is(ir::TypeKind::Any) ? ir::is_subtype(ir::TypeKind::None, annotation)
                                        : is_same_type(annotation, expected);
}

// Python cannot name a parameter `from`.
std::string_view public_name(std::string_view name) {
  if (name == "from_") {
    return "from";
  }
  return name == "self" ? "input" : name;
}

// Python's `==`, by which 1 is 1.0.
bool is_same_default(const Value& left, const Value& right) {
  if (is_number(left) && is_number(right)) {
    return left.to_complex() == right.to_complex();
  }
  if (is_sequence(left) && is_sequence(right)) {
    return std::ranges::equal(items_of(left), items_of(right), is_same_default);
  }
  return repr(left) == repr(right);
}

std::string count_difference(const ir::Schema& function, const ir::Schema& schema) {
  std::string wanted;
  for (const ir::Parameter& parameter : schema.parameters) {
    wanted += fmt::format("{}{}: {}", wanted.empty() ? "" : ", ", public_name(parameter.name),
                          ir::annotation_of(parameter.type));
  }
  const std::size_t count = function.parameters.size();
  return fmt::format("it has {} parameter{} and the schema has {}; write ({})", count,
                     count == 1 ? "" : "s", schema.parameters.size(), wanted);
}

}  // namespace

ir::Type return_type_of(const ir::Schema& schema) {
  if (schema.results.size() <= 1) {
    return schema.results.empty() ? ir::TypeKind::None : schema.results.front().type;
  }
  std::vector<ir::Type> types;
  types.reserve(schema.results.size());
  for (const ir::Parameter& result : schema.results) {
    types.push_back(result.type);
  }
  return ir::Type::tuple(std::move(types));
}

std::optional<Misfit> compare_types(const ir::Schema& function, const ir::Schema& schema) {
  if (function.parameters.size() != schema.parameters.size()) {
    return Misfit{count_difference(function, schema)};
  }
  for (const auto& [index, given, expected] :
       llvm::enumerate(function.parameters, schema.parameters)) {
    if (!takes_parameter(given.type, expected.type)) {
      return Misfit{fmt::format("parameter '{}' has type {}; annotate it as {}", given.name,
                                ir::annotation_of(given.type), ir::annotation_of(expected.type)),
                    index};
    }
  }

  const ir::Type given = return_type_of(function);
  const ir::Type expected = return_type_of(schema);
  if (!is_same_type(given, expected)) {
    return Misfit{fmt::format("its return type is {}; make it {}", ir::annotation_of(given),
                              ir::annotation_of(expected))};
  }
  return std::nullopt;
}

std::optional<Misfit> compare_signatures(const ir::Schema& function, const ir::Schema& schema) {
  if (std::optional<Misfit> misfit = compare_types(function, schema)) {
    return misfit;
  }
  for (const auto& [index, given, expected] :
       llvm::enumerate(function.parameters, schema.parameters)) {
    if (public_name(given.name) != public_name(expected.name)) {
      return Misfit{fmt::format("parameter '{}' is named '{}' in the schema; rename it", given.name,
                                expected.name),
                    index};
    }
    if (given.default_value && expected.default_value &&
        !is_same_default(*given.default_value, *expected.default_value)) {
      return Misfit{
          fmt::format("parameter '{}' defaults to {}; make that {}, or leave it out", given.name,
                      repr(*given.default_value), repr(*expected.default_value)),
          index};
    }
  }
  return std::nullopt;
}

}  // namespace taper
