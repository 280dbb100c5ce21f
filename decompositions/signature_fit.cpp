#include "decompositions/signature_fit.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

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

int kind_of(const ir::Type& type) {
  const ir::TypeKind kind = ir::is_subtype(type, ir::TypeKind::Number) ? ir::TypeKind::Number
                            : type.is(ir::TypeKind::Tuple)             ? ir::TypeKind::List
                                                                       : type.kind();
  return static_cast<int>(kind);
}

// An int also stands for a list of them.
bool is_same_kind(const ir::Type& annotation, const ir::Parameter& parameter) {
  const ir::Type expected = ir::without_none(parameter.type);
  return expected.is(ir::TypeKind::Any) ||
         llvm::any_of(ir::members_of(annotation), [&](const ir::Type& given) {
           return given.is(ir::TypeKind::Any) || kind_of(given) == kind_of(expected) ||
                  (given.is(ir::TypeKind::Int) && parameter.list_size > 0);
         });
}

std::string count_difference(std::size_t count, const ir::Schema& schema) {
  std::string wanted;
  for (const ir::Parameter& parameter : schema.parameters) {
    wanted += fmt::format("{}{}: {}", wanted.empty() ? "" : ", ", public_name(parameter.name),
                          ir::annotation_of(parameter.type));
  }
  return fmt::format("it has {} parameter{} and the schema has {}; write ({})", count,
                     count == 1 ? "" : "s", schema.parameters.size(), wanted);
}

}  // namespace

std::optional<Misfit> compare_types(const ir::Schema& function, const ir::Schema& schema) {
  if (function.parameters.size() != schema.parameters.size()) {
    return Misfit{count_difference(function.parameters.size(), schema)};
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

bool has_signature_of(const ir::Schema& function, const ir::Schema& schema) {
  const auto name_of = [](const ir::Parameter& parameter) { return public_name(parameter.name); };
  return !compare_types(function, schema) &&
         std::ranges::equal(function.parameters, schema.parameters, {}, name_of, name_of);
}

DecompositionFit fit_decomposition(const frontend::Script& script,
                                   const frontend::Definition& definition,
                                   const ir::Schema& schema) {
  using Parameter = frontend::Definition::Parameter;
  const std::vector<Parameter>& own = definition.parameters;
  DecompositionFit fit{.is_exact = own.size() == schema.parameters.size()};
  std::vector<bool> is_given(own.size());
  std::size_t next = 0;
  for (const ir::Parameter& expected : schema.parameters) {
    // A keyword that the function lacks takes the next position, unless that is another's.
    const bool has_position =
        next < own.size() && !own[next].is_keyword_only &&
        (!expected.is_keyword_only ||
         std::ranges::count(schema.parameters, own[next].name, &ir::Parameter::name) == 0);
    const std::size_t named = std::ranges::find(own, expected.name, &Parameter::name) - own.begin();
    const bool is_named =
        named < own.size() && named >= next && (expected.is_keyword_only || !has_position);
    if (!is_named && !has_position) {
      const bool is_extra = !expected.is_keyword_only && next < own.size() && own[next].is_variadic;
      fit.keywords.push_back(is_extra ? std::optional<std::string>("") : std::nullopt);
      if (!is_extra && !expected.default_value) {
        return {Misfit{count_difference(own.size(), schema)}};
      }
      continue;
    }

    const std::size_t index = is_named ? named : next;
    next += index == next ? 1 : 0;
    is_given[index] = true;
    fit.keywords.emplace_back(is_named || expected.is_keyword_only ? own[index].name : "");
    const std::optional<ir::Type> type = script.annotation(definition, index);
    if (type && !is_same_kind(*type, expected)) {
      return {Misfit{fmt::format("parameter '{}' has type {}; annotate it as {}", own[index].name,
                                 ir::annotation_of(*type), ir::annotation_of(expected.type)),
                     index}};
    }
    fit.is_exact &= type && takes_parameter(*type, expected.type) &&
                    public_name(own[index].name) == public_name(expected.name);
  }
  for (const auto [parameter, has_argument] : llvm::zip(own, is_given)) {
    if (!has_argument && !parameter.has_default && !parameter.is_variadic) {
      return {Misfit{count_difference(own.size(), schema)}};
    }
  }
  const std::optional<ir::Type> result = script.annotation(definition, own.size());
  fit.is_exact &= result && is_same_type(*result, return_type_of(schema));
  return fit;
}

}  // namespace taper
