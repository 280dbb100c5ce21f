// Reads a schema from its text.

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <llvm/ADT/StringExtras.h>

#include "core/error.h"
#include "core/format.h"
#include "core/value.h"
#include "ir/schema.h"

namespace taper::ir {
namespace {

constexpr int max_nesting = 32;

constexpr auto type_names = std::to_array<std::pair<std::string_view, TypeKind>>({
    {"Tensor", TypeKind::Tensor},
    {"int", TypeKind::Int},
    {"SymInt", TypeKind::Int},
    {"bool", TypeKind::Bool},
    {"SymBool", TypeKind::Bool},
    {"float", TypeKind::Float},
    {"SymFloat", TypeKind::Float},
    {"complex", TypeKind::Complex},
    {"Scalar", TypeKind::Number},
    {"str", TypeKind::String},
    {"Dimname", TypeKind::String},
    {"Device", TypeKind::Device},
    {"DeviceIndex", TypeKind::Int},
    {"ScalarType", TypeKind::Int},
    {"Layout", TypeKind::Int},
    {"MemoryFormat", TypeKind::Int},
    {"QScheme", TypeKind::Int},
    {"NoneType", TypeKind::None},
    {"Any", TypeKind::Any},
    {"Generator", TypeKind::Any},
    {"AnyTupleType", TypeKind::Variable},
    // No script can make one of these, so an overload that needs one never matches.
    {"Storage", TypeKind::Class},
    {"Stream", TypeKind::Class},
});

/// The names that defaults use for dtypes, layouts, memory formats and reductions.
constexpr auto named_codes = std::to_array<std::pair<std::string_view, int>>({
    {"long", 4},
    {"float", 6},
    {"strided", 0},
    {"contiguous_format", 0},
    {"preserve_format", 1},
    {"Mean", 1},
});

bool is_name_character(char character) {
  return llvm::isAlnum(character) || character == '_';
}

/// The default as a value of the parameter's type, where one number may stand for a list.
taper::Value fit_default(const taper::Value& value, const Type& declared, int list_size) {
  const Type type = without_none(declared);
  if (type.is(TypeKind::Float) && value.kind() == taper::Value::Kind::Int) {
    return value.to_float();
  }
  if (type.is(TypeKind::List) && is_number(value) && list_size > 0) {
    return taper::Value::list(std::vector(list_size, fit_default(value, type.element(), 0)));
  }
  if (type.is(TypeKind::List) && value.kind() == taper::Value::Kind::List) {
    for (taper::Value& item : items_of(value)) {
      item = fit_default(item, type.element(), 0);
    }
  }
  return value;
}

class SchemaParser {
 public:
  explicit SchemaParser(std::string_view text) : text_(text) {}

  Schema parse() {
    Schema schema;
    schema.name = word("an operator's name");
    if (accept("::")) {
      schema.name.append("::").append(word("an operator's name"));
    }
    if (accept(".")) {
      schema.overload = word("an overload's name");
    }
    parameters(schema);
    expect("->");
    results(schema);
    if (peek() != '\0' || position_ < text_.size()) {
      expected("the end");
    }
    return schema;
  }

 private:
  [[noreturn]] void reject(std::string_view cause) const {
    fail(ErrorKind::Compile, "{} at column {} of the schema '{}'", cause, position_ + 1, text_);
  }
  [[noreturn]] void expected(std::string_view what) const {
    reject(fmt::format("expected {}", what));
  }

  char peek() {
    while (position_ < text_.size() && llvm::isSpace(text_[position_])) {
      ++position_;
    }
    return position_ < text_.size() ? text_[position_] : '\0';
  }

  bool accept(std::string_view token) {
    const bool found = peek() == token.front() && text_.substr(position_).starts_with(token);
    position_ += found ? token.size() : 0;
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) {
      expected(quote(token));
    }
  }

  template <typename Predicate>
  std::string_view take_while(Predicate belongs) {
    peek();
    const std::size_t start = position_;
    while (position_ < text_.size() && belongs(text_[position_])) {
      ++position_;
    }
    return text_.substr(start, position_ - start);
  }

  std::string_view word(std::string_view what) {
    if (llvm::isDigit(peek()) || !is_name_character(peek())) {
      expected(what);
    }
    return take_while(is_name_character);
  }

  /// Calls `item` for each item of a list whose opening bracket has been read.
  template <typename Item>
  void items_until(std::string_view closing, Item item) {
    if (++depth_ > max_nesting) {
      reject("too much nesting");
    }
    if (!accept(closing)) {
      do {
        item();
      } while (accept(","));
      expect(closing);
    }
    --depth_;
  }

  void parameters(Schema& schema) {
    bool is_keyword_only = false;
    expect("(");
    items_until(")", [&] {
      if (schema.is_variadic) {
        reject("nothing may follow '...'");
      }
      if (accept("*")) {
        is_keyword_only = true;
      } else if (accept("...")) {
        schema.is_variadic = true;
      } else {
        schema.parameters.push_back(parameter(schema));
        schema.parameters.back().is_keyword_only = is_keyword_only;
      }
    });
  }

  Parameter parameter(const Schema& schema) {
    Parameter parameter = annotated_type();
    parameter.name = word("a parameter's name");
    if (std::ranges::count(schema.parameters, parameter.name, &Parameter::name) > 0) {
      reject(fmt::format("a second parameter is named '{}'", parameter.name));
    }
    if (accept("=")) {
      parameter.default_value = fit_default(literal(), parameter.type, parameter.list_size);
      if (!has_type(*parameter.default_value, parameter.type)) {
        expected(fmt::format("a default of type {}", parameter.spelling));
      }
    }
    return parameter;
  }

  void results(Schema& schema) {
    const auto result = [&] {
      schema.results.push_back(annotated_type());
      schema.results.back().name = take_while(is_name_character);
    };
    if (accept("(")) {
      items_until(")", result);
    } else {
      result();
    }
  }

  /// A type, with its alias annotations and its spelling without them.
  Parameter annotated_type() {
    Parameter parsed = base_type();
    for (int suffixes = 0; suffixes < max_nesting; ++suffixes) {
      if (accept("(")) {
        parsed.alias = alias();
      } else if (accept("?")) {
        parsed.type = Type::optional(parsed.type);
        parsed.spelling += '?';
      } else if (accept("[")) {
        list_suffix(parsed);
      } else {
        return parsed;
      }
    }
    reject("too much nesting");
  }

  void list_suffix(Parameter& parsed) {
    const std::string_view size = take_while(llvm::isDigit);
    parsed.list_size = 0;
    if (!size.empty() && (llvm::StringRef(size).getAsInteger(10, parsed.list_size) ||
                          std::cmp_greater(parsed.list_size, max_rank))) {
      expected(fmt::format("a size of at most {}", max_rank));
    }
    expect("]");
    parsed.type = Type::list(parsed.type);
    parsed.spelling.append("[").append(size).append("]");
    if (parsed.alias) {
      parsed.element_alias = std::exchange(parsed.alias, {});
    }
  }

  Parameter base_type() {
    if (accept("(")) {
      Parameter tuple;
      tuple.type = Type::tuple(inner_types(tuple.spelling));
      return tuple;
    }
    Parameter parsed{.spelling = std::string(word("a type"))};
    const std::string& name = parsed.spelling;
    const auto* known = llvm::find_if(type_names, [&](auto row) { return row.first == name; });
    if (known != type_names.end()) {
      parsed.type = known->second == TypeKind::Class      ? Type::class_named(name)
                    : known->second == TypeKind::Variable ? Type::variable(name)
                                                          : Type(known->second);
    } else if (name == "Dict") {
      expect("(");
      const std::vector<Type> types = inner_types(parsed.spelling);
      if (types.size() != 2) {
        expected("a key type and a value type");
      }
      parsed.type = Type::dict(types[0], types[1]);
    } else if (name.size() == 1 || name == "t1" || name == "t2") {
      parsed.type = Type::variable(name);
    } else {
      position_ -= name.size();
      reject(fmt::format("unknown type '{}'", name));
    }
    return parsed;
  }

  std::vector<Type> inner_types(std::string& spelling) {
    std::vector<Type> types;
    spelling += '(';
    items_until(")", [&] {
      Parameter inner = annotated_type();
      spelling.append(types.empty() ? "" : ", ").append(inner.spelling);
      types.push_back(std::move(inner.type));
    });
    spelling += ')';
    return types;
  }

  Alias alias() {
    Alias alias;
    alias.set = accept("*") ? "*" : word("an alias set");
    // A value that is in one of several sets may share memory with anything.
    while (accept("|")) {
      word("an alias set");
      alias.set = "*";
    }
    alias.is_written = accept("!");
    alias.escapes = accept("->");
    if (alias.escapes) {
      expect("*");
    }
    expect(")");
    return alias;
  }

  taper::Value literal() {
    if (accept("[")) {
      std::vector<taper::Value> items;
      items_until("]", [&] { items.push_back(literal()); });
      return taper::Value::list(std::move(items));
    }
    if (peek() == '"' || peek() == '\'') {
      return string_literal();
    }
    const std::string_view token = take_while([](char next) {
      return is_name_character(next) || next == '.' || next == '-' || next == '+';
    });
    if (token == "None") {
      return {};
    }
    if (token == "True" || token == "False") {
      return token == "True";
    }
    const auto* code = llvm::find_if(named_codes, [&](auto row) { return row.first == token; });
    return code != named_codes.end() ? taper::Value(code->second) : number(token);
  }

  taper::Value number(std::string_view token) const {
    const auto reads_as = [&](auto& number) {
      const auto [end, error] = std::from_chars(token.begin(), token.end(), number);
      return error == std::errc() && end == token.end();
    };
    if (std::int64_t integer = 0; reads_as(integer)) {
      return integer;
    }
    if (double real = 0; reads_as(real)) {
      return real;
    }
    expected("a default value");
  }

  std::string string_literal() {
    constexpr std::string_view escapes = "fnrtv";
    constexpr std::string_view meanings = "\f\n\r\t\v";
    const char closing = text_[position_++];
    std::string result;
    while (position_ < text_.size() && text_[position_] != closing) {
      char next = text_[position_++];
      const llvm::StringRef rest = text_.substr(position_);
      if (unsigned code = 0; next == '\\' && rest.starts_with("x") && rest.size() > 2 &&
                             !rest.substr(1, 2).getAsInteger(16, code) &&
                             llvm::isASCII(static_cast<char>(code))) {
        next = static_cast<char>(code);
        position_ += 3;
      } else if (next == '\\' && position_ < text_.size()) {
        next = text_[position_++];
        next = escapes.find(next) < escapes.size() ? meanings[escapes.find(next)] : next;
      }
      result += next;
    }
    expect({&closing, 1});
    return result;
  }

  std::string_view text_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

}  // namespace

Schema parse_schema(std::string_view text) {
  return SchemaParser(text).parse();
}

}  // namespace taper::ir
