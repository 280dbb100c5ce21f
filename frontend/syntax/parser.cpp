#include "frontend/syntax/parser.h"

#include <utility>
#include <vector>

#include "frontend/syntax/expression_parser.h"

namespace taper::frontend {
namespace {

class StatementParser : public ExpressionParser {
 public:
  using ExpressionParser::ExpressionParser;

  Statements statements_until(TokenKind closer) {
    Body body;
    while (!accept(closer)) {
      if (const Statement* compound = compound_statement()) {
        body.push_back(compound);
      } else {
        simple_line(body);
      }
    }
    return tree().keep<const Statement*>(body);
  }

 private:
  using Body = std::vector<const Statement*>;

  Statement& add(StatementKind kind, Span span, Expressions operands = {}) {
    return tree().add(Statement{kind, span, operands});
  }

  Statement& refuse(std::string_view construct, Span span) {
    return tree().add(
        Statement{.kind = StatementKind::Unsupported, .span = span, .name = construct});
  }

  bool at_word(std::string_view word) const {
    return at(TokenKind::Name) && tree().text(peek().span) == word;
  }

  bool at_statement_end() const { return at(TokenKind::Newline) || at(TokenKind::Semicolon); }

  // From the colon on.
  Statements block() {
    const Nesting nesting = nest();
    expect(TokenKind::Colon);
    if (accept(TokenKind::Newline)) {
      expect(TokenKind::Indent);
      return statements_until(TokenKind::Dedent);
    }
    Body body;
    simple_line(body);
    return tree().keep<const Statement*>(body);
  }

  Statements else_block() { return accept(TokenKind::Else) ? block() : Statements(); }

  // Null if the line starts no block.
  const Statement* compound_statement() {
    switch (peek().kind) {
      case TokenKind::If:
        return if_statement();
      case TokenKind::While:
      case TokenKind::For:
        return loop();
      case TokenKind::With:
        return with_statement();
      case TokenKind::Try:
        return try_statement();
      case TokenKind::At:
      case TokenKind::Def:
      case TokenKind::Class:
      case TokenKind::Async:
        return definition();
      case TokenKind::Indent:
        fail_at(tree().locate(peek().span), "syntax error: unexpected indent");
      default:
        return at_word("match") ? match_statement() : nullptr;
    }
  }

  const Statement* if_statement() {
    std::vector<Statement*> arms;
    do {
      const Span keyword = advance().span;
      arms.push_back(&add(StatementKind::If, keyword, {item()}));
      arms.back()->body = block();
    } while (at(TokenKind::Elif));

    arms.back()->otherwise = else_block();
    for (std::size_t index = 1; index < arms.size(); ++index) {
      arms[index - 1]->otherwise = tree().keep<const Statement*>({arms[index]});
    }
    return arms.front();
  }

  const Statement* loop() {
    const auto [keyword, span] = advance();
    List operands = {keyword == TokenKind::For ? targets() : item()};
    if (keyword == TokenKind::For) {
      expect(TokenKind::In);
      operands.push_back(items());
    }
    Statement& result =
        add(keyword == TokenKind::For ? StatementKind::For : StatementKind::While, span, operands);
    result.body = block();
    result.otherwise = else_block();
    return &result;
  }

  // How far ahead the token is that follows the bracket at hand and all that it holds.
  std::size_t bracket_length() const {
    using enum TokenKind;
    std::size_t ahead = 0;
    int depth = 0;
    do {
      const TokenKind kind = peek(ahead++).kind;
      depth += kind == OpenParenthesis || kind == OpenBracket ? 1 : 0;
      depth -= kind == CloseParenthesis || kind == CloseBracket ? 1 : 0;
    } while (depth > 0);
    return ahead;
  }

  void skip_tokens(std::size_t count) {
    for (; count > 0; --count) {
      advance();
    }
  }

  const Statement* with_statement() {
    const Span keyword = advance().span;
    const bool is_bracketed =
        at(TokenKind::OpenParenthesis) && peek(bracket_length()).kind == TokenKind::Colon;
    skip_tokens(is_bracketed ? 1 : 0);
    List operands;
    do {
      operands.push_back(item());
      operands.push_back(accept(TokenKind::As) ? expression() : nullptr);
    } while (accept(TokenKind::Comma) && !at(TokenKind::CloseParenthesis));
    if (is_bracketed) {
      expect(TokenKind::CloseParenthesis);
    }

    Statement& result = add(StatementKind::With, keyword, operands);
    result.body = block();
    return &result;
  }

  const Statement* try_statement() {
    Statement& result = add(StatementKind::Try, advance().span);
    Body body = block().vec();
    Body handlers;
    if (!at(TokenKind::Except) && !at(TokenKind::Finally)) {
      fail_expecting("'except' or 'finally'");
    }
    while (at(TokenKind::Except) || at(TokenKind::Else) || at(TokenKind::Finally)) {
      const bool is_handler = advance().kind == TokenKind::Except;
      if (!at(TokenKind::Colon)) {
        items();
      }
      if (accept(TokenKind::As)) {
        expect_name();
      }
      llvm::append_range(is_handler ? handlers : body, block());
    }
    result.body = tree().keep<const Statement*>(body);
    result.otherwise = tree().keep<const Statement*>(handlers);
    return &result;
  }

  // `match` is a keyword only on a line that ends with a colon. Its cases are passed over.
  const Statement* match_statement() {
    std::size_t length = 0;
    while (peek(length).kind != TokenKind::Newline) {
      ++length;
    }
    if (peek(length - 1).kind != TokenKind::Colon) {
      return nullptr;
    }
    const Span keyword = peek().span;
    skip_tokens(length + 1);
    expect(TokenKind::Indent);
    for (int depth = 1; depth > 0; advance()) {
      depth += at(TokenKind::Indent) ? 1 : at(TokenKind::Dedent) ? -1 : 0;
    }
    return &refuse("'match'", keyword);
  }

  const Statement* definition() {
    List decorators;
    while (accept(TokenKind::At)) {
      decorators.push_back(item());
      expect(TokenKind::Newline);
    }
    const Span start = peek().span;
    const bool is_async = accept(TokenKind::Async);
    if (is_async && (at(TokenKind::For) || at(TokenKind::With))) {
      compound_statement();
      return &refuse("'async'", start);
    }

    const bool is_class = accept(TokenKind::Class);
    if (!is_class) {
      expect(TokenKind::Def);
    }
    Statement& result = add(is_class ? StatementKind::Class : StatementKind::Function, peek().span);
    result.name = expect_name();
    result.decorators = tree().keep<const Expression*>(decorators);
    skip_tokens(at(TokenKind::OpenBracket) ? bracket_length() : 0);  // Type parameters.
    is_class ? finish_class(result) : finish_function(result);
    if (is_async) {
      result.body = tree().keep<const Statement*>({&refuse("'async'", start)});
    }
    return &result;
  }

  void finish_class(Statement& result) {
    List bases;
    if (accept(TokenKind::OpenParenthesis)) {
      arguments(bases);
    }
    result.operands = tree().keep<const Expression*>(bases);
    result.body = block();
  }

  void finish_function(Statement& result) {
    expect(TokenKind::OpenParenthesis);
    result.parameters = parameters(TokenKind::CloseParenthesis);
    result.operands =
        tree().keep<const Expression*>({accept(TokenKind::Arrow) ? expression() : nullptr});

    // The comment may come after a docstring.
    const bool has_docstring = peek(3).kind == TokenKind::String;
    const Span header = {peek().span.begin, peek(has_docstring ? 5 : 2).span.begin};
    result.type_comment = at(TokenKind::Colon) && peek(1).kind == TokenKind::Newline
                              ? type_comment_in(header)
                              : Span{};
    result.body = block();
  }

  void simple_line(Body& body) {
    do {
      const std::uint32_t begin = peek().span.begin;
      Statement& statement = simple_statement();
      statement.span = span_from(begin);
      body.push_back(&statement);
    } while (accept(TokenKind::Semicolon) && !at(TokenKind::Newline));
    expect(TokenKind::Newline);
  }

  // The caller sets the span.
  Statement& simple_statement() {
    using enum TokenKind;
    if (accept(Pass)) {
      return add(StatementKind::Pass, {});
    }
    if (at(Break) || at(Continue)) {
      return add(advance().kind == Break ? StatementKind::Break : StatementKind::Continue, {});
    }
    if (accept(Return)) {
      return add(StatementKind::Return, {}, {at_statement_end() ? nullptr : items()});
    }
    if (accept(Raise)) {
      const Expression* exception = at_statement_end() ? nullptr : expression();
      if (accept(From)) {
        expression();
      }
      return add(StatementKind::Raise, {}, {exception});
    }
    if (accept(Assert)) {
      return add(StatementKind::Assert, {}, {expression(), accept(Comma) ? expression() : nullptr});
    }
    if (accept(Del)) {
      return add(StatementKind::Delete, {}, items()->items());
    }
    if (at(Global) || at(Nonlocal)) {
      Statement& result = refuse(advance().kind == Global ? "'global'" : "'nonlocal'", {});
      result.operands = tree().keep<const Expression*>(items()->items());
      return result;
    }
    return at(Import) || at(From) ? import_statement() : assignment();
  }

  Statement& assignment() {
    if (at_word("type") && peek(1).kind == TokenKind::Name) {
      advance();  // `type Point = ...` means what the plain assignment does.
    }
    List operands = {items()};
    if (accept(TokenKind::Colon)) {
      return add(StatementKind::Annotate, {},
                 {operands.front(), expression(), accept(TokenKind::Assign) ? items() : nullptr});
    }
    if (at(TokenKind::Augmented)) {
      const TokenKind symbol = *find_symbol(tree().text(advance().span));
      Statement& result = add(StatementKind::Augment, {}, {operands.front(), items()});
      result.symbol = symbol;
      return result;
    }
    while (accept(TokenKind::Assign)) {
      operands.push_back(items());
    }
    std::rotate(operands.begin(), operands.end() - 1, operands.end());
    return add(operands.size() > 1 ? StatementKind::Assign : StatementKind::Expression, {},
               operands);
  }

  std::string dotted_name() {
    std::string path(expect_name());
    while (accept(TokenKind::Dot)) {
      path.append(".").append(expect_name());
    }
    return path;
  }

  Statement& import_statement() {
    Statement& result = add(StatementKind::Import, {});
    if (accept(TokenKind::From)) {
      import_members(result.imports);
      return result;
    }
    advance();
    do {
      const std::string_view root = tree().text(peek().span);
      std::string path = dotted_name();
      result.imports.push_back(accept(TokenKind::As) ? Import{expect_name(), std::move(path)}
                                                     : Import{root, std::string(root)});
    } while (accept(TokenKind::Comma));
    return result;
  }

  void import_members(std::vector<Import>& imports) {
    std::string module;
    while (at(TokenKind::Dot) || at(TokenKind::Ellipsis)) {
      module += spelling_of(advance().kind);
    }
    if (module.empty() || !at(TokenKind::Import)) {
      module += dotted_name();
    }
    expect(TokenKind::Import);
    if (accept(TokenKind::Star)) {
      imports.push_back({"*", module});
      return;
    }

    const bool is_bracketed = accept(TokenKind::OpenParenthesis);
    do {
      const std::string_view member = expect_name();
      imports.push_back(
          {accept(TokenKind::As) ? expect_name() : member, fmt::format("{}.{}", module, member)});
    } while (accept(TokenKind::Comma) && !at(TokenKind::CloseParenthesis));
    if (is_bracketed) {
      expect(TokenKind::CloseParenthesis);
    }
  }
};

}  // namespace

Statements parse_file(SyntaxTree& tree, llvm::ArrayRef<TokenKind> as_names) {
  Tokens file = tokenize_file(tree.source());
  for (Token& token : file.tokens) {
    token.kind = llvm::is_contained(as_names, token.kind) ? TokenKind::Name : token.kind;
  }
  return StatementParser(tree, std::move(file)).statements_until(TokenKind::End);
}

const Expression& parse_fragment(SyntaxTree& tree, Span span) {
  ExpressionParser parser(tree, tokenize_fragment(tree.source(), span));
  const Expression& result = *parser.items();
  parser.expect(TokenKind::End);
  return result;
}

SignatureComment parse_signature_comment(SyntaxTree& tree, Span span) {
  ExpressionParser parser(tree, tokenize_fragment(tree.source(), span));
  std::vector<const Expression*> parameters;
  parser.expect(TokenKind::OpenParenthesis);
  while (!parser.accept(TokenKind::Ellipsis) && !parser.at(TokenKind::CloseParenthesis)) {
    parameters.push_back(parser.item());
    if (!parser.accept(TokenKind::Comma)) {
      break;
    }
  }
  parser.expect(TokenKind::CloseParenthesis);
  const Expression* result = parser.accept(TokenKind::Arrow) ? parser.expression() : nullptr;
  parser.expect(TokenKind::End);
  return {tree.keep<const Expression*>(parameters), result};
}

}  // namespace taper::frontend
