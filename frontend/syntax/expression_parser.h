// The parser's cursor over tokens, and the grammar of expressions.
#pragma once

#include <vector>

#include "frontend/limits.h"
#include "frontend/syntax/ast.h"
#include "frontend/syntax/lexer.h"
#include "frontend/syntax/literals.h"

namespace taper::frontend {

class ExpressionParser {
 public:
  ExpressionParser(SyntaxTree& tree, Tokens tokens) : tree_(tree), tokens_(std::move(tokens)) {}

  const Token& peek(std::size_t ahead = 0) const;
  bool at(TokenKind kind) const { return peek().kind == kind; }
  const Token& advance();
  bool accept(TokenKind kind);
  const Token& expect(TokenKind kind);
  std::string_view expect_name() { return tree_.text(expect(TokenKind::Name).span); }
  [[noreturn]] void fail_expecting(std::string_view expected) const;

  /// One expression, with no comma outside brackets.
  const Expression* expression();
  /// As `expression`, or one that is starred or assigns with `:=`.
  const Expression* item();
  /// One item, or a tuple of them without brackets; or a `yield`.
  const Expression* items();

 protected:
  using List = std::vector<const Expression*>;

  /// What a `for` assigns to, which stops at `in`.
  const Expression* targets();
  /// Adds a call's arguments to `operands`, after the `(` and through the `)`.
  void arguments(List& operands);
  /// Up to `closer`, which is `:` for a lambda.
  std::vector<ParameterSyntax> parameters(TokenKind closer);

  /// From `begin` to the end of the last token read.
  Span span_from(std::uint32_t begin) const { return {begin, tokens_.tokens[next_ - 1].span.end}; }
  /// The first type comment in `span`, or an empty span.
  Span type_comment_in(Span span) const;
  Nesting nest();

  SyntaxTree& tree() const { return tree_; }

 private:
  Expression& make(ExpressionKind kind, std::uint32_t begin, Expressions operands = {});
  const Expression* unsupported(std::string_view construct, std::uint32_t begin);
  const Expression* literal(Value value, Span span);
  bool at_expression() const;

  const Expression* tuple_of(const Expression* (ExpressionParser::*element)());
  const Expression* target();
  const Expression* logical(TokenKind symbol);
  const Expression* inversion();
  const Expression* comparisons();
  std::optional<TokenKind> comparison_symbol();
  const Expression* binary(int lowest_precedence);
  const Expression* unary();
  const Expression* postfix();
  const Expression* argument();
  const Expression* slice();
  const Expression* atom();
  const Expression* number(std::uint32_t begin, bool is_negated);
  const Expression* sequence(ExpressionKind kind, TokenKind closer);
  const Expression* braces();
  bool clauses(List& operands);

  const Expression* strings();
  const Expression* plain_string();
  const Expression* text(Span span, TextStyle style);
  void format_pieces(List& pieces, bool is_raw);
  void format_field(List& pieces, bool is_raw);

  SyntaxTree& tree_;
  Tokens tokens_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace taper::frontend
