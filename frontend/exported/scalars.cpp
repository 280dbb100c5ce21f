#include "frontend/exported/scalars.h"

#include <algorithm>
#include <array>

#include <fmt/args.h>
#include <llvm/ADT/StringExtras.h>

#include "core/format.h"
#include "core/value.h"
#include "frontend/limits.h"
#include "frontend/scope/dialect.h"
#include "frontend/syntax/parser.h"

namespace taper::frontend {
namespace {

struct ScalarFunction {
  /// As nodes, sizes and guards name it, without a module.
  llvm::StringLiteral names;
  /// One that has two places also folds a longer list.
  llvm::StringLiteral pattern;
};

// clang-format off
constexpr auto scalar_functions = std::to_array<ScalarFunction>({
    {"add Add", "({} + {})"}, {"sub", "({} - {})"}, {"mul Mul", "({} * {})"},
    {"floordiv FloorDiv CleanDiv", "({} // {})"}, {"mod Mod PythonMod", "({} % {})"},
    {"truediv", "({} / {})"}, {"pow", "({} ** {})"}, {"Pow PowByNatural", "int({} ** {})"},
    {"lshift", "({} << {})"}, {"rshift", "({} >> {})"},
    {"and_", "({} & {})"}, {"or_", "({} | {})"}, {"xor", "({} ^ {})"},
    {"eq", "({} == {})"}, {"ne", "({} != {})"}, {"lt", "({} < {})"},
    {"le", "({} <= {})"}, {"gt", "({} > {})"}, {"ge", "({} >= {})"},
    {"max sym_max Max", "max({}, {})"}, {"min sym_min Min", "min({}, {})"},
    {"neg", "(-{})"}, {"pos Integer", "{}"}, {"abs", "abs({})"}, {"sym_not not_", "(not {})"},
    {"int sym_int trunc", "int({})"}, {"float sym_float", "float({})"}, {"round", "int(round({}))"},
    {"floor", "math.floor({})"}, {"ceil", "math.ceil({})"},
    {"sqrt sym_sqrt _sym_sqrt", "math.sqrt({})"}, {"log2 _sym_log2", "math.log({}, 2)"},
    {"sym_ite", "({1} if {0} else {2})"}, {"sym_sum", "sum({})"}, {"getitem", "{}[{}]"},
});
// clang-format on

// Spells an expression again from its syntax, so that only what is known gets into the script.
class Respelling {
 public:
  using Special = llvm::function_ref<std::optional<std::string>(const Expression&)>;

  Respelling(std::string_view text, Special special)
      : tree_(std::make_shared<const Source>("an expression", std::string(text))),
        special_(special) {}

  std::string run() {
    const auto size = static_cast<std::uint32_t>(tree_.source()->text().size());
    return spell(parse_fragment(tree_, {0, size}));
  }

 private:
  std::string spell(const Expression& expression) {
    const Nesting nesting(depth_, max_compile_depth, [&] { return tree_.locate(expression.span); });
    if (std::optional<std::string> text = special_(expression)) {
      return std::move(*text);
    }
    const std::string_view symbol = spelling_of(expression.symbol);
    switch (expression.kind) {
      case ExpressionKind::Literal:
        return is_number(expression.literal) ? repr(expression.literal) : refuse(expression);
      case ExpressionKind::Unary:
        return fmt::format("({} {})", symbol, spell(expression[0]));
      case ExpressionKind::Binary:
      case ExpressionKind::Logical:
        return fmt::format(
            "({})", llvm::join(spell_each(expression.operands), fmt::format(" {} ", symbol)));
      case ExpressionKind::Comparisons:
        return fmt::format("({})", llvm::join(spell_each(expression.operands), " "));
      case ExpressionKind::Comparison:
        return fmt::format("{} {}", symbol, spell(expression[0]));
      case ExpressionKind::Conditional:
        return spell_scalar_call("sym_ite", spell_each(expression.operands));
      case ExpressionKind::Subscript:
        return spell_scalar_call("getitem", spell_each(expression.operands));
      case ExpressionKind::Call:
        return spell_call(expression[0], expression.operands.drop_front());
      default:
        return refuse(expression);
    }
  }

  std::string spell_call(const Expression& callee, Expressions arguments) {
    const bool reads_layout =
        callee.text == "size" || callee.text == "stride" || callee.text == "storage_offset";
    if (callee.is(ExpressionKind::Attribute) && reads_layout && arguments.empty()) {
      return fmt::format("{}.{}()", spell(callee[0]), callee.text);
    }
    return spell_scalar_call(callee.text, spell_each(arguments));
  }

  std::vector<std::string> spell_each(Expressions expressions) {
    std::vector<std::string> result;
    for (const Expression* expression : expressions) {
      result.push_back(spell(*expression));
    }
    return result;
  }

  [[noreturn]] std::string refuse(const Expression& expression) const {
    throw FailsWhenReached{fmt::format("{} is not supported in a condition on the inputs",
                                       quote(tree_.text(expression.span)))};
  }

  SyntaxTree tree_;
  Special special_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string spell_scalar_call(std::string_view function, llvm::ArrayRef<std::string> arguments) {
  const llvm::StringRef name = function.substr(function.rfind('.') + 1);
  const auto* row = std::ranges::find_if(scalar_functions, [&](const ScalarFunction& candidate) {
    return llvm::is_contained(llvm::split(candidate.names, ' '), name);
  });
  const std::size_t arity = row != scalar_functions.end() ? row->pattern.count('{') : 0;
  if (arity == 2 && arguments.size() > 2 && arguments.size() < max_syntax_depth) {
    return spell_scalar_call(name,
                             {spell_scalar_call(name, arguments.drop_back()), arguments.back()});
  }
  if (arity == 0 || arity != arguments.size()) {
    throw FailsWhenReached{fmt::format("the function {} is not supported", quote(function))};
  }
  fmt::dynamic_format_arg_store<fmt::format_context> parts;
  for (const std::string& argument : arguments) {
    parts.push_back(argument);
  }
  return fmt::vformat(std::string_view(row->pattern), parts);
}

std::string spell_size(std::string_view text,
                       llvm::function_ref<std::string(const std::string&)> spell_symbol) {
  const auto symbol = [&](const Expression& expression) -> std::optional<std::string> {
    if (!expression.is(ExpressionKind::Call) || expression[0].text != "Symbol" ||
        expression.operands.size() < 2 || !expression[1].is_string()) {
      return std::nullopt;
    }
    return spell_symbol(expression[1].literal.to_string());
  };
  return Respelling(text, symbol).run();
}

std::string spell_guard(
    std::string_view text,
    llvm::function_ref<std::optional<std::string>(llvm::ArrayRef<Value>)> spell_input) {
  const auto input = [&](const Expression& expression) -> std::optional<std::string> {
    std::vector<Value> path;
    const Expression* root = &expression;
    for (; root->is(ExpressionKind::Subscript) || root->is(ExpressionKind::Attribute);
         root = root->operands.front()) {
      path.push_back(root->is(ExpressionKind::Attribute) ? std::string(root->text)
                                                         : (*root)[1].literal);
    }
    std::ranges::reverse(path);
    return root->is(ExpressionKind::Name) && root->text == "L" && !path.empty() ? spell_input(path)
                                                                                : std::nullopt;
  };
  return Respelling(text, input).run();
}

bool is_polynomial(llvm::StringRef formula) {
  return formula.count('(') == formula.count("Symbol(") + formula.count("Integer(") +
                                   formula.count("Add(") + formula.count("Mul(");
}

}  // namespace taper::frontend
