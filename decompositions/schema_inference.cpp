#include "decompositions/schema_inference.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <llvm/ADT/StringExtras.h>

#include "builtins/operator.h"
#include "core/error.h"
#include "decompositions/signature_fit.h"

namespace taper {
namespace {

using ir::TypeKind;

constexpr auto schema_words = std::to_array<std::pair<TypeKind, std::string_view>>({
    {TypeKind::Tensor, "Tensor"},
    {TypeKind::Int, "int"},
    {TypeKind::Float, "float"},
    {TypeKind::Bool, "bool"},
    {TypeKind::String, "str"},
    {TypeKind::Number, "Scalar"},
    {TypeKind::Device, "Device"},
});

// `word` is the annotation's own name for its ints, such as `SymInt`, if it has one.
std::optional<std::string> spell(const ir::Type& type, std::string_view word) {
  const bool is_list = type.is(TypeKind::List);
  if (const ir::Type inner = is_list ? type.element() : ir::without_none(type); inner != type) {
    const std::optional<std::string> spelling = spell(inner, word);
    return spelling ? *spelling + (is_list ? "[]" : "?") : spelling;
  }
  for (const auto& [kind, usual_word] : schema_words) {
    if (type.is(kind)) {
      return std::string(word.empty() ? usual_word : word);
    }
  }
  return std::nullopt;
}

std::string require_spelling(const ir::Type& type, std::string_view word, std::string_view what,
                             const Location& location) {
  const std::optional<std::string> spelling = spell(type, word);
  if (!spelling) {
    fail_at(location,
            "{} has type {}, which has no schema form; use Tensor, int, float, bool, str, Number, "
            "torch.dtype or torch.device, or an Optional or a List of one",
            what, ir::annotation_of(type));
  }
  return *spelling;
}

void mark_written(ir::Parameter& parameter, std::size_t index) {
  const bool is_list = ir::without_none(parameter.type).is(TypeKind::List);
  (is_list ? parameter.element_alias : parameter.alias) = {fmt::format("a{}", index), true};
}

std::vector<ir::Parameter> infer_results(const ir::Parameter& returned, const Location& location) {
  if (returned.type.is(TypeKind::None)) {
    return {};
  }
  const bool is_several = returned.type.is(TypeKind::Tuple) && returned.type.elements().size() > 1;
  std::vector<ir::Parameter> results;
  llvm::StringRef words = returned.spelling;
  for (const ir::Type& type :
       is_several ? returned.type.elements() : llvm::ArrayRef(returned.type)) {
    const auto [word, rest] = words.split(',');
    results.push_back(
        {.type = type, .spelling = require_spelling(type, word, "a result", location)});
    words = rest;
  }
  return results;
}

void require_custom_namespace(const std::string& name, const Location& location) {
  if (is_built_in(name)) {
    fail_at(location, "{} is in a built-in namespace; choose one of your own, such as demo::{}",
            name, name.substr(name.rfind(':') + 1));
  }
}

}  // namespace

ir::Schema KernelAccess::schema(const Kernel& kernel, const Target& name,
                                llvm::ArrayRef<std::string> parameters) {
  if (parameters.size() != kernel.parameters_.size()) {
    fail(ErrorKind::Compile, "the kernel of {} has {} parameters, but {} names are given",
         name.qualified_name(), kernel.parameters_.size(), parameters.size());
  }
  std::vector<std::string> declared;
  for (const auto& [index, type, parameter] : llvm::enumerate(kernel.parameters_, parameters)) {
    if (!is_identifier(parameter)) {
      fail(ErrorKind::Compile, "'{}' cannot be the name of a parameter", parameter);
    }
    declared.push_back(type == "Tensor!" ? fmt::format("Tensor(a{}!) {}", index, parameter)
                                         : fmt::format("{} {}", type, parameter));
  }
  return parse_custom_schema(fmt::format("{}({}) -> ({})", name.qualified_name(),
                                         llvm::join(declared, ", "),
                                         llvm::join(kernel.results_, ", ")));
}

void KernelAccess::require_fit(const Kernel& kernel, const ir::Schema& schema,
                               std::string_view role) {
  std::vector<std::string> names;
  names.reserve(kernel.parameters_.size());
  for (std::size_t index = 0; index < kernel.parameters_.size(); ++index) {
    names.push_back(fmt::format("_{}", index));
  }
  ir::Schema own = KernelAccess::schema(kernel, {"any::kernel"}, names);
  if (compare_types(own, schema)) {
    own.name = own.overload = "";
    for (ir::Parameter& parameter : own.parameters) {
      parameter.name = "";
    }
    fail(ErrorKind::Compile, "the {} has the types {}, which do not fit the schema {}", role,
         ir::to_string(own), ir::to_string(schema));
  }
}

ir::Schema infer_schema(const frontend::Definition& definition, const ir::Schema& signature,
                        const Target& name, llvm::ArrayRef<std::string> mutated) {
  require_custom_namespace(name.name, name.location);
  ir::Schema schema{name.name, name.overload == "default" ? "" : name.overload,
                    signature.parameters,
                    infer_results(signature.results.front(), definition.location)};

  for (auto&& [index, parameter, written] :
       llvm::enumerate(schema.parameters, definition.parameters)) {
    parameter.spelling = require_spelling(parameter.type, parameter.spelling,
                                          "parameter '" + parameter.name + "'", written.location);
    if (llvm::is_contained(mutated, parameter.name)) {
      mark_written(parameter, index);
    }
  }
  return schema;
}

ir::Schema parse_custom_schema(std::string_view text) {
  ir::Schema schema = ir::parse_schema(text);
  require_custom_namespace(Target::parse(schema.qualified_name()).name, {});
  if (schema.overload == "default") {
    schema.overload.clear();
  }

  const auto is_generic = [](const ir::Parameter& parameter) {
    return ir::mentions(parameter.type, TypeKind::Variable);
  };
  if (schema.is_variadic || llvm::any_of(schema.parameters, is_generic) ||
      llvm::any_of(schema.results, is_generic)) {
    fail(ErrorKind::Compile,
         "a custom operator's schema can have no '...' and no type variable: {}", text);
  }
  return schema;
}

}  // namespace taper
