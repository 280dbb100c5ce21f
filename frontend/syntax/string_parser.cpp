// The grammar of strings and f-strings.

#include <algorithm>

#include <llvm/ADT/StringRef.h>

#include "frontend/syntax/expression_parser.h"
#include "frontend/syntax/literals.h"

namespace taper::frontend {
namespace {

llvm::StringRef prefix_of(llvm::StringRef token) {
  return token.take_front(token.find_first_of("'\""));
}

}  // namespace

// Strings that stand side by side make one.
const Expression* ExpressionParser::strings() {
  const std::uint32_t begin = peek().span.begin;
  List pieces;
  while (at(TokenKind::String) || at(TokenKind::FormatStart)) {
    if (at(TokenKind::String)) {
      pieces.push_back(plain_string());
    } else {
      format_pieces(pieces, prefix_of(tree_.text(advance().span)).contains_insensitive('r'));
      expect(TokenKind::FormatEnd);
    }
  }
  if (!std::ranges::all_of(pieces, &Expression::is_string)) {
    return &make(ExpressionKind::FormatString, begin, pieces);
  }

  std::string whole;
  for (const Expression* piece : pieces) {
    whole += piece->literal.to_string();
  }
  return literal(std::move(whole), span_from(begin));
}

const Expression* ExpressionParser::plain_string() {
  const Span span = advance().span;
  const llvm::StringRef token = tree_.text(span);
  const llvm::StringRef prefix = prefix_of(token);
  if (prefix.contains_insensitive('b')) {
    return unsupported("a bytes literal", span.begin);
  }
  const llvm::StringRef quoted = token.drop_front(prefix.size());
  const std::uint32_t quotes = quoted.starts_with("'''") || quoted.starts_with("\"\"\"") ? 3 : 1;
  const auto opening = static_cast<std::uint32_t>(prefix.size() + quotes);
  return text({span.begin + opening, span.end - quotes},
              {.is_raw = prefix.contains_insensitive('r')});
}

const Expression* ExpressionParser::text(Span span, TextStyle style) {
  std::optional<std::string> value = read_text(tree_.locate(span), style);
  return value ? literal(std::move(*value), span) : unsupported("the escape '\\N'", span.begin);
}

void ExpressionParser::format_pieces(List& pieces, bool is_raw) {
  while (true) {
    if (const Span span = expect(TokenKind::FormatText).span; !span.empty()) {
      pieces.push_back(text(span, {.is_raw = is_raw, .doubles_braces = true}));
    }
    if (!at(TokenKind::OpenBrace)) {
      return;
    }
    format_field(pieces, is_raw);
  }
}

void ExpressionParser::format_field(List& pieces, bool is_raw) {
  const Span brace = advance().span;
  const Expression* value = items();
  const bool shows_itself = accept(TokenKind::Assign);
  if (shows_itself) {
    pieces.push_back(text({brace.end, peek().span.begin}, {.is_raw = true}));
  }

  std::string_view conversion = accept(TokenKind::Bang) ? expect_name() : "";
  const Expression* specification = nullptr;
  if (accept(TokenKind::Colon)) {
    List parts;
    format_pieces(parts, is_raw);
    specification = &make(ExpressionKind::FormatString, brace.begin, parts);
  } else if (shows_itself && conversion.empty()) {
    conversion = "r";
  }
  expect(TokenKind::CloseBrace);

  Expression& field = make(ExpressionKind::FormatField, brace.begin, {value, specification});
  field.text = conversion;
  pieces.push_back(&field);
}

}  // namespace taper::frontend
