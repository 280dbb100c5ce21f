#include "ir/schema.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include "core/format.h"
#include "core/value.h"

namespace taper::ir {
namespace {

std::string spelling_of(const Type& type);

std::string spellings_of(llvm::ArrayRef<Type> types) {
  return "(" + llvm::join(llvm::map_range(types, spelling_of), ", ") + ")";
}

std::string spelling_of(const Type& type) {
  switch (type.kind()) {
    case TypeKind::None:
      return "NoneType";
    case TypeKind::Number:
      return "Scalar";
    case TypeKind::List:
      return spelling_of(type.element()) + "[]";
    case TypeKind::Dict:
      return "Dict" + spellings_of(type.elements());
    case TypeKind::Tuple:
      return type.name().empty() ? spellings_of(type.elements()) : type.name();
    case TypeKind::Union:
      return without_none(type) == type ? "Union" + spellings_of(type.elements())
                                        : spelling_of(without_none(type)) + "?";
    default:
      return annotation_of(type);
  }
}

std::string spelling_of_alias(const Alias& alias) {
  return alias ? fmt::format("({}{}{})", alias.set, alias.is_written ? "!" : "",
                             alias.escapes ? " -> *" : "")
               : "";
}

std::string annotated_spelling(const Parameter& parameter) {
  std::string text = parameter.spelling.empty() ? spelling_of(parameter.type) : parameter.spelling;
  text.insert(text.size() - (text.ends_with('?') ? 1 : 0), spelling_of_alias(parameter.alias));
  if (parameter.element_alias) {
    text.insert(std::min(text.find_first_of("?["), text.size()),
                spelling_of_alias(parameter.element_alias));
  }
  return parameter.name.empty() ? text : text + " " + parameter.name;
}

std::string spelling_of_literal(const taper::Value& value) {
  switch (value.kind()) {
    case taper::Value::Kind::Float: {
      const std::string digits = fmt::format("{:.17g}", value.to_float());
      return digits.find_first_of(".en") == std::string::npos ? digits + "." : digits;
    }
    case taper::Value::Kind::String: {
      std::string text = "\"";
      for (const char next : value.to_string()) {
        const bool is_quote = next == '"' || next == '\'';
        const std::string quoted = quote({&next, 1});
        text += is_quote ? std::string{'\\', next} : quoted.substr(1, quoted.size() - 2);
      }
      return text + "\"";
    }
    case taper::Value::Kind::List:
      return "[" + llvm::join(llvm::map_range(items_of(value), spelling_of_literal), ", ") + "]";
    default:
      return repr(value);
  }
}

/// PyTorch writes the default `[0, 0]` of an `int[2]` as `0`.
std::string spelling_of_default(const Parameter& parameter) {
  const taper::Value& value = *parameter.default_value;
  const bool is_repeated = parameter.list_size > 1 && parameter.spelling.starts_with("int[") &&
                           !value.is_none() && std::ssize(items_of(value)) == parameter.list_size &&
                           llvm::all_equal(to_shape(value));
  return spelling_of_literal(is_repeated ? items_of(value).front() : value);
}

}  // namespace

std::string to_string(const Schema& schema) {
  std::vector<std::string> parameters;
  bool is_keyword_only = false;
  for (const Parameter& parameter : schema.parameters) {
    if (parameter.is_keyword_only && !std::exchange(is_keyword_only, true)) {
      parameters.emplace_back("*");
    }
    parameters.push_back(annotated_spelling(parameter) +
                         (parameter.default_value ? "=" + spelling_of_default(parameter) : ""));
  }
  if (schema.is_variadic) {
    parameters.emplace_back("...");
  }

  std::string results = llvm::join(llvm::map_range(schema.results, annotated_spelling), ", ");
  if (schema.results.size() != 1 || results.starts_with('(')) {
    results = "(" + results + ")";
  }
  return fmt::format("{}({}) -> {}", schema.qualified_name(), llvm::join(parameters, ", "),
                     results);
}

Type return_type_of(const Schema& schema) {
  if (schema.results.size() <= 1) {
    return schema.results.empty() ? TypeKind::None : schema.results.front().type;
  }
  std::vector<Type> types;
  types.reserve(schema.results.size());
  for (const Parameter& result : schema.results) {
    types.push_back(result.type);
  }
  return Type::tuple(std::move(types));
}

}  // namespace taper::ir
