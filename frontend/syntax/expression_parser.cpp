#include "frontend/syntax/expression_parser.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "frontend/syntax/literals.h"

namespace taper::frontend {
namespace {

// Zero for a token that is no left-associative binary operator.
int precedence_of(TokenKind kind) {
  using enum TokenKind;
  switch (kind) {
    case Bar:
      return 1;
    case Caret:
      return 2;
    case Ampersand:
      return 3;
    case ShiftLeft:
    case ShiftRight:
      return 4;
    case Plus:
    case Minus:
      return 5;
    default:
      return is_arithmetic(kind) && kind != DoubleStar ? 6 : 0;
  }
}

std::string describe_token(TokenKind kind) {
  const bool is_spelled = kind >= TokenKind::False && kind != TokenKind::Augmented;
  return is_spelled ? fmt::format("'{}'", spelling_of(kind)) : std::string(spelling_of(kind));
}

}  // namespace

const Token& ExpressionParser::peek(std::size_t ahead) const {
  return tokens_.tokens[std::min(next_ + ahead, tokens_.tokens.size() - 1)];
}

const Token& ExpressionParser::advance() {
  const Token& token = peek();
  next_ = std::min(next_ + 1, tokens_.tokens.size());
  return token;
}

bool ExpressionParser::accept(TokenKind kind) {
  if (!at(kind)) {
    return false;
  }
  advance();
  return true;
}

const Token& ExpressionParser::expect(TokenKind kind) {
  if (!at(kind)) {
    fail_expecting(describe_token(kind));
  }
  return advance();
}

void ExpressionParser::fail_expecting(std::string_view expected) const {
  fail_at(tree_.locate(peek().span), "syntax error: expected {}, but found {}", expected,
          at(TokenKind::Name) ? fmt::format("'{}'", tree_.text(peek().span))
                              : describe_token(peek().kind));
}

Nesting ExpressionParser::nest() {
  return {depth_, max_syntax_depth, [&] { return tree_.locate(peek().span); }};
}

Span ExpressionParser::type_comment_in(Span span) const {
  const std::vector<Span>& comments = tokens_.type_comments;
  const auto first = std::ranges::lower_bound(comments, span.begin, {}, &Span::begin);
  return first != comments.end() && first->end <= span.end ? *first : Span{};
}

Expression& ExpressionParser::make(ExpressionKind kind, std::uint32_t begin, Expressions operands) {
  return tree_.add(Expression{kind, span_from(begin), operands});
}

const Expression* ExpressionParser::unsupported(std::string_view construct, std::uint32_t begin) {
  return &tree_.add(Expression{ExpressionKind::Unsupported, span_from(begin), {}, construct});
}

const Expression* ExpressionParser::literal(Value value, Span span) {
  return &tree_.add(
      Expression{.kind = ExpressionKind::Literal, .span = span, .literal = std::move(value)});
}

bool ExpressionParser::at_expression() const {
  using enum TokenKind;
  constexpr std::array starts = {Name,        Number,    String, FormatStart, False,
                                 None,        True,      Await,  Lambda,      OpenParenthesis,
                                 OpenBracket, OpenBrace, Tilde,  Ellipsis,    Not,
                                 Plus,        Minus,     Star};
  return std::ranges::find(starts, peek().kind) != starts.end();
}

const Expression* ExpressionParser::items() {
  const std::uint32_t begin = peek().span.begin;
  if (!accept(TokenKind::Yield)) {
    return tuple_of(&ExpressionParser::item);
  }
  if (accept(TokenKind::From) || at_expression()) {
    tuple_of(&ExpressionParser::item);
  }
  return unsupported("'yield'", begin);
}

const Expression* ExpressionParser::targets() {
  return tuple_of(&ExpressionParser::target);
}

const Expression* ExpressionParser::tuple_of(const Expression* (ExpressionParser::*element)()) {
  const std::uint32_t begin = peek().span.begin;
  const Expression* first = (this->*element)();
  if (!at(TokenKind::Comma)) {
    return first;
  }
  List operands = {first};
  const bool takes_slices = element == &ExpressionParser::slice;
  while (accept(TokenKind::Comma) && (at_expression() || (takes_slices && at(TokenKind::Colon)))) {
    operands.push_back((this->*element)());
  }
  return &make(ExpressionKind::Tuple, begin, operands);
}

const Expression* ExpressionParser::target() {
  const Nesting nesting = nest();
  const std::uint32_t begin = peek().span.begin;
  return accept(TokenKind::Star) ? &make(ExpressionKind::Starred, begin, {postfix()}) : postfix();
}

const Expression* ExpressionParser::item() {
  const std::uint32_t begin = peek().span.begin;
  if (accept(TokenKind::Star)) {
    return &make(ExpressionKind::Starred, begin, {expression()});
  }
  const Expression* value = expression();
  if (accept(TokenKind::Walrus)) {
    expression();
    return unsupported("':='", begin);
  }
  return value;
}

const Expression* ExpressionParser::expression() {
  const Nesting nesting = nest();
  const std::uint32_t begin = peek().span.begin;
  if (accept(TokenKind::Lambda)) {
    Statement definition{.kind = StatementKind::Function,
                         .name = "lambda",
                         .parameters = parameters(TokenKind::Colon)};
    const Expression* result = expression();
    const Expression* no_annotation = nullptr;
    const Statement* body = &tree_.add(Statement{StatementKind::Return, result->span, result});
    definition.span = span_from(begin);
    definition.operands = no_annotation;
    definition.body = tree_.keep(Statements(body));
    Expression& lambda = make(ExpressionKind::Lambda, begin);
    lambda.definition = &tree_.add(std::move(definition));
    return &lambda;
  }

  const Expression* value = logical(TokenKind::Or);
  if (!accept(TokenKind::If)) {
    return value;
  }
  const Expression* condition = logical(TokenKind::Or);
  expect(TokenKind::Else);
  return &make(ExpressionKind::Conditional, begin, {condition, value, expression()});
}

const Expression* ExpressionParser::logical(TokenKind symbol) {
  const auto operand = [&] {
    return symbol == TokenKind::Or ? logical(TokenKind::And) : inversion();
  };
  const std::uint32_t begin = peek().span.begin;
  const Expression* first = operand();
  if (!at(symbol)) {
    return first;
  }
  List operands = {first};
  while (accept(symbol)) {
    operands.push_back(operand());
  }
  Expression& result = make(ExpressionKind::Logical, begin, operands);
  result.symbol = symbol;
  return &result;
}

const Expression* ExpressionParser::inversion() {
  const std::uint32_t begin = peek().span.begin;
  if (!accept(TokenKind::Not)) {
    return comparisons();
  }
  const Nesting nesting = nest();
  Expression& result = make(ExpressionKind::Unary, begin, {inversion()});
  result.symbol = TokenKind::Not;
  return &result;
}

const Expression* ExpressionParser::comparisons() {
  const std::uint32_t begin = peek().span.begin;
  const Expression* first = binary(1);
  List operands;
  while (const std::optional<TokenKind> symbol = comparison_symbol()) {
    Expression& comparison = make(ExpressionKind::Comparison, begin, {binary(1)});
    comparison.symbol = *symbol;
    operands.push_back(&comparison);
  }
  if (operands.empty()) {
    return first;
  }
  operands.insert(operands.begin(), first);
  return &make(ExpressionKind::Comparisons, begin, operands);
}

std::optional<TokenKind> ExpressionParser::comparison_symbol() {
  if (is_comparison(peek().kind) || at(TokenKind::In)) {
    return advance().kind;
  }
  if (accept(TokenKind::Is)) {
    return accept(TokenKind::Not) ? TokenKind::IsNot : TokenKind::Is;
  }
  if (accept(TokenKind::Not)) {
    expect(TokenKind::In);
    return TokenKind::NotIn;
  }
  return std::nullopt;
}

const Expression* ExpressionParser::binary(int lowest_precedence) {
  const std::uint32_t begin = peek().span.begin;
  const Expression* left = unary();
  while (precedence_of(peek().kind) >= lowest_precedence) {
    const TokenKind symbol = advance().kind;
    Expression& result =
        make(ExpressionKind::Binary, begin, {left, binary(precedence_of(symbol) + 1)});
    result.symbol = symbol;
    left = &result;
  }
  return left;
}

const Expression* ExpressionParser::unary() {
  using enum TokenKind;
  const std::uint32_t begin = peek().span.begin;
  if (at(Plus) || at(Minus) || at(Tilde) || at(Await)) {
    const Nesting nesting = nest();
    const TokenKind symbol = advance().kind;
    // The most negative int has no positive counterpart to negate.
    if (symbol == Minus && at(Number) && peek(1).kind != DoubleStar && peek(1).kind != Dot) {
      return number(begin, true);
    }
    Expression& result = make(ExpressionKind::Unary, begin, {unary()});
    result.symbol = symbol;
    return symbol == Await ? unsupported("'await'", begin) : &result;
  }

  const Expression* base = postfix();
  if (!accept(DoubleStar)) {
    return base;
  }
  const Nesting nesting = nest();
  Expression& power = make(ExpressionKind::Binary, begin, {base, unary()});
  power.symbol = DoubleStar;
  return &power;
}

const Expression* ExpressionParser::postfix() {
  const std::uint32_t begin = peek().span.begin;
  const Expression* value = atom();
  while (true) {
    if (accept(TokenKind::Dot)) {
      const std::string_view name = expect_name();
      value = &tree_.add(Expression{ExpressionKind::Attribute, span_from(begin), {value}, name});
    } else if (accept(TokenKind::OpenParenthesis)) {
      List operands = {value};
      arguments(operands);
      value = &make(ExpressionKind::Call, begin, operands);
    } else if (accept(TokenKind::OpenBracket)) {
      const Expression* index = tuple_of(&ExpressionParser::slice);
      expect(TokenKind::CloseBracket);
      value = &make(ExpressionKind::Subscript, begin, {value, index});
    } else {
      return value;
    }
  }
}

void ExpressionParser::arguments(List& operands) {
  bool has_keyword = false;
  while (!at(TokenKind::CloseParenthesis)) {
    const Expression* next = argument();
    if (has_keyword && !next->is(ExpressionKind::Keyword) && !next->is(ExpressionKind::Starred) &&
        !next->is(ExpressionKind::Unsupported)) {
      fail_at(tree_.locate(next->span), "syntax error: a positional argument follows a keyword");
    }
    has_keyword = has_keyword || next->is(ExpressionKind::Keyword);
    operands.push_back(next);
    if (!accept(TokenKind::Comma)) {
      break;
    }
  }
  expect(TokenKind::CloseParenthesis);
}

const Expression* ExpressionParser::argument() {
  const std::uint32_t begin = peek().span.begin;
  if (accept(TokenKind::DoubleStar)) {
    expression();
    return unsupported("unpacking with '**'", begin);
  }
  if (at(TokenKind::Name) && peek(1).kind == TokenKind::Assign) {
    const std::string_view name = expect_name();
    advance();
    Expression& keyword = make(ExpressionKind::Keyword, begin, {expression()});
    keyword.text = name;
    return &keyword;
  }
  List operands = {item()};
  return clauses(operands) ? &make(ExpressionKind::ListFrom, begin, operands) : operands.front();
}

const Expression* ExpressionParser::slice() {
  const std::uint32_t begin = peek().span.begin;
  const Expression* start = at(TokenKind::Colon) ? nullptr : item();
  if (!accept(TokenKind::Colon)) {
    return start;
  }
  const Expression* stop = at_expression() ? expression() : nullptr;
  const Expression* step = accept(TokenKind::Colon) && at_expression() ? expression() : nullptr;
  return &make(ExpressionKind::Slice, begin, {start, stop, step});
}

const Expression* ExpressionParser::atom() {
  const Span span = peek().span;
  switch (peek().kind) {
    case TokenKind::Name:
      return &tree_.add(Expression{ExpressionKind::Name, span, {}, expect_name()});
    case TokenKind::Number:
      return number(span.begin, false);
    case TokenKind::String:
    case TokenKind::FormatStart:
      return strings();
    case TokenKind::True:
    case TokenKind::False:
      return literal(advance().kind == TokenKind::True, span);
    case TokenKind::None:
      return literal({}, advance().span);
    case TokenKind::Ellipsis:
      return &make(ExpressionKind::Ellipsis, advance().span.begin);
    case TokenKind::OpenParenthesis:
      return sequence(ExpressionKind::Tuple, TokenKind::CloseParenthesis);
    case TokenKind::OpenBracket:
      return sequence(ExpressionKind::List, TokenKind::CloseBracket);
    case TokenKind::OpenBrace:
      return braces();
    default:
      fail_expecting("an expression");
  }
}

const Expression* ExpressionParser::number(std::uint32_t begin, bool is_negated) {
  std::optional<Value> value = read_number(tree_.locate(advance().span), is_negated);
  return value ? literal(std::move(*value), span_from(begin))
               : unsupported("an int of more than 64 bits", begin);
}

const Expression* ExpressionParser::sequence(ExpressionKind kind, TokenKind closer) {
  const std::uint32_t begin = advance().span.begin;
  if (accept(closer)) {
    return &make(kind, begin);
  }

  List operands = {at(TokenKind::Yield) ? items() : item()};
  if (kind == ExpressionKind::Tuple && accept(closer)) {
    return operands.front();
  }
  if (clauses(operands)) {
    kind = ExpressionKind::ListFrom;
  } else {
    while (accept(TokenKind::Comma) && !at(closer)) {
      operands.push_back(item());
    }
  }
  expect(closer);
  return &make(kind, begin, operands);
}

const Expression* ExpressionParser::braces() {
  const std::uint32_t begin = advance().span.begin;
  ExpressionKind kind = ExpressionKind::Dict;
  std::string_view refused;
  List operands;
  while (!at(TokenKind::CloseBrace)) {
    if (accept(TokenKind::DoubleStar)) {
      expression();
      refused = "unpacking with '**'";
    } else if (operands.push_back(item()); accept(TokenKind::Colon)) {
      operands.push_back(expression());
    } else {
      refused = "a set";
    }
    if (operands.size() <= 2 && clauses(operands)) {
      kind = ExpressionKind::DictFrom;
      break;
    }
    if (!accept(TokenKind::Comma)) {
      break;
    }
  }
  expect(TokenKind::CloseBrace);
  if (!refused.empty() && (refused != "a set" || kind != ExpressionKind::Dict)) {
    return unsupported(refused, begin);
  }
  // A decorator may take a set, so one keeps its items.
  Expression& display = make(refused.empty() ? kind : ExpressionKind::Unsupported, begin, operands);
  display.text = refused;
  return &display;
}

// Adds a comprehension's clauses, and returns whether there are any.
bool ExpressionParser::clauses(List& operands) {
  const std::size_t before = operands.size();
  while (at(TokenKind::For) || at(TokenKind::Async)) {
    const Nesting nesting = nest();
    const std::uint32_t begin = peek().span.begin;
    const bool is_async = accept(TokenKind::Async);
    expect(TokenKind::For);
    List parts = {targets()};
    expect(TokenKind::In);
    do {
      parts.push_back(logical(TokenKind::Or));
    } while (accept(TokenKind::If));
    parts[1] = is_async ? unsupported("'async for'", begin) : parts[1];
    operands.push_back(&make(ExpressionKind::Clause, begin, parts));
  }
  return operands.size() > before;
}

std::vector<ParameterSyntax> ExpressionParser::parameters(TokenKind closer) {
  std::vector<ParameterSyntax> result;
  bool is_keyword_only = false;
  while (!at(closer)) {
    const bool is_variadic = accept(TokenKind::Star) || accept(TokenKind::DoubleStar);
    is_keyword_only = is_keyword_only || is_variadic;
    if (accept(TokenKind::Slash) || (is_variadic && at(TokenKind::Comma))) {
      accept(TokenKind::Comma);
      continue;
    }

    const Span span = peek().span;
    ParameterSyntax& parameter = result.emplace_back(ParameterSyntax{expect_name(), span});
    parameter.is_keyword_only = is_keyword_only;
    parameter.is_variadic = is_variadic;
    if (closer != TokenKind::Colon && accept(TokenKind::Colon)) {
      parameter.annotation = item();
    }
    if (accept(TokenKind::Assign)) {
      parameter.default_value = expression();
    }
    const bool has_more = accept(TokenKind::Comma);
    parameter.type_comment = type_comment_in({span.end, peek().span.begin});
    if (!has_more) {
      break;
    }
  }
  expect(closer);
  return result;
}

}  // namespace taper::frontend
