#include "builtins/derivative.h"

#include <optional>
#include <utility>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "core/error.h"

namespace taper {
namespace {

using SourceKind = Derivative::Source::Kind;

std::optional<Derivative::Source> source_named(llvm::StringRef name, const ir::Schema& schema) {
  if (name == "needs") {
    return {{SourceKind::Needs}};
  }
  for (const auto& [prefix, kind] :
       {std::pair("grad", SourceKind::Gradient), {"result", SourceKind::Result}}) {
    std::size_t index = 0;
    llvm::StringRef rest = name;
    if (rest.consume_front(prefix) && (rest.empty() || !rest.getAsInteger(10, index)) &&
        index < schema.results.size()) {
      return {{kind, index}};
    }
  }
  const auto found = std::ranges::find(schema.parameters, name, &ir::Parameter::name);
  if (found != schema.parameters.end()) {
    return {{SourceKind::Argument, static_cast<std::size_t>(found - schema.parameters.begin())}};
  }
  if ((name == "self" || name == "input") && !schema.parameters.empty()) {
    return {{SourceKind::Argument}};
  }
  return std::nullopt;
}

ir::Type type_given_for(const Derivative::Source& source, const ir::Schema& schema) {
  if (source.kind == SourceKind::Needs) {
    return ir::Type::list(ir::TypeKind::Bool);
  }
  return (source.kind == SourceKind::Argument ? schema.parameters : schema.results)[source.index]
      .type;
}

void check_gradient_types(const ir::Function& function, const ir::Schema& schema) {
  const ir::Type& result = function.signature().results.front().type;
  llvm::ArrayRef<ir::Type> given =
      result.is(ir::TypeKind::Tuple) ? result.elements() : llvm::ArrayRef(result);
  const ir::Type one = ir::Type::optional(ir::TypeKind::Tensor);
  for (const ir::Parameter& parameter : schema.parameters) {
    if (given.empty() || !ir::mentions(parameter.type, ir::TypeKind::Tensor)) {
      continue;
    }
    const ir::Type gradient = ir::without_none(given.front());
    const bool is_list = ir::without_none(parameter.type).is(ir::TypeKind::List);
    const bool fits = given.front().is(ir::TypeKind::None) ||
                      (is_list == gradient.is(ir::TypeKind::List) &&
                       ir::is_subtype(is_list ? gradient.element() : gradient, one));
    if (!fits) {
      fail_at(function.location(), "'{}' gives {} as the gradient of '{}', which is {}",
              function.name(), ir::annotation_of(given.front()), parameter.name,
              ir::annotation_of(parameter.type));
    }
    given = given.drop_front();
  }
  if (!given.empty()) {
    fail_at(function.location(), "'{}' gives more gradients than there are tensors in {}",
            function.name(), ir::to_string(schema));
  }
}

}  // namespace

bool Derivative::takes(Source::Kind kind, std::size_t index) const {
  return llvm::any_of(
      sources, [&](const Source& source) { return source.kind == kind && source.index == index; });
}

Derivative bind_derivative(std::shared_ptr<const ir::Function> function, const ir::Schema& schema) {
  Derivative derivative{std::move(function)};
  const ir::Function& rule = *derivative.function;
  for (const ir::Parameter& parameter : rule.signature().parameters) {
    const std::optional<Derivative::Source> source = source_named(parameter.name, schema);
    if (!source) {
      fail_at(rule.location(),
              "'{}' takes '{}', but a derivative can only take grad, result, needs and the "
              "parameters of {}",
              rule.name(), parameter.name, ir::to_string(schema));
    }
    if (const ir::Type given = type_given_for(*source, schema);
        !ir::is_subtype(given, parameter.type)) {
      fail_at(rule.location(), "'{}' takes '{}' as {}, but for {} it is {}", rule.name(),
              parameter.name, ir::annotation_of(parameter.type), schema.qualified_name(),
              ir::annotation_of(given));
    }
    derivative.sources.push_back(*source);
  }
  check_gradient_types(rule, schema);
  return derivative;
}

}  // namespace taper
