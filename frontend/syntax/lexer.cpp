#include "frontend/syntax/lexer.h"

#include <array>
#include <string_view>
#include <utility>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include "core/error.h"
#include "frontend/limits.h"

namespace taper::frontend {
namespace {

bool is_line_end(char character) {
  return character == '\n' || character == '\r';
}

bool is_name_character(char character) {
  return llvm::isAlnum(character) || character == '_' || !llvm::isASCII(character);
}

bool is_string_prefix(llvm::StringRef word) {
  constexpr std::array<llvm::StringRef, 8> prefixes = {"r", "u", "b", "f", "br", "rb", "fr", "rf"};
  return llvm::any_of(prefixes, [&](auto prefix) { return word.equals_insensitive(prefix); });
}

// Spaces, quotes and dashes that come with code pasted from a web page.
bool is_typographic(llvm::UTF32 code) {
  return code == 0xA0 || code == 0xFEFF || code == 0x2212 || (code >= 0x2000 && code <= 0x203E);
}

class Lexer {
 public:
  Lexer(const std::shared_ptr<const Source>& source, Span span)
      : source_(source), text_(source->text().substr(0, span.end)), position_(span.begin) {}

  Tokens read_file() {
    if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
      fail_from(0, "the file is in UTF-16; save it as UTF-8");
    }
    skip("\xEF\xBB\xBF");
    while (start_line()) {
      read_line(false);
      add(TokenKind::Newline, position_);
    }
    for (std::size_t level = 1; level < indents_.size(); ++level) {
      add(TokenKind::Dedent, position_);
    }
    return finish();
  }

  Tokens read_fragment() {
    read_line(true);
    return finish();
  }

 private:
  struct Quotes {
    std::uint32_t start;
    std::string_view mark;
    bool is_raw;
  };

  bool at_end() const { return position_ >= text_.size(); }
  std::string_view rest() const { return text_.substr(position_); }
  char peek(std::size_t ahead = 0) const {
    return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
  }

  bool skip(std::string_view expected) {
    const bool is_there = rest().starts_with(expected);
    position_ += is_there ? expected.size() : 0;
    return is_there;
  }
  bool skip_line_end() { return skip("\r\n") || skip("\n") || skip("\r"); }

  void add(TokenKind kind, std::uint32_t start) {
    result_.tokens.push_back({kind, {start, position_}});
  }

  [[noreturn]] void fail_from(std::uint32_t start, std::string_view message) const {
    fail_at({source_, start, start + 1}, "{}", message);
  }

  Tokens finish() {
    add(TokenKind::End, position_);
    return std::move(result_);
  }

  // Moves to the first token of the next line that has one, and adds its indents or dedents.
  bool start_line() {
    int width = 0;
    do {
      for (width = 0; peek() == ' ' || peek() == '\t' || peek() == '\f'; ++position_) {
        width = peek() == ' ' ? width + 1 : peek() == '\t' ? (width / 8 + 1) * 8 : 0;
      }
      skip_comment();
    } while (skip_line_end());
    if (at_end()) {
      return false;
    }

    if (indents_.empty()) {
      indents_.push_back(width);  // So that a source may be indented as a whole.
    } else if (width > indents_.back()) {
      indents_.push_back(width);
      add(TokenKind::Indent, position_);
    }
    while (width < indents_.back() && indents_.size() > 1) {
      indents_.pop_back();
      add(TokenKind::Dedent, position_);
    }
    if (width != indents_.back()) {
      fail_from(position_, "this line's indentation matches no enclosing block");
    }
    return true;
  }

  void read_line(bool joins_lines) {
    while (skip_blanks(joins_lines || !brackets_.empty())) {
      read_token();
    }
    if (!brackets_.empty()) {
      fail_from(brackets_.back(), fmt::format("'{}' is never closed", text_[brackets_.back()]));
    }
  }

  // Returns whether a token follows on the logical line.
  bool skip_blanks(bool joins_lines) {
    while (!at_end()) {
      const char next = peek();
      if (next == ' ' || next == '\t' || next == '\f' || (joins_lines && is_line_end(next))) {
        ++position_;
      } else if (next == '#') {
        skip_comment();
      } else if (next == '\\') {
        ++position_;
        if (!skip_line_end()) {
          fail_from(position_ - 1, "a backslash outside a string must end its line");
        }
      } else {
        return !is_line_end(next);
      }
    }
    return false;
  }

  void skip_comment() {
    if (peek() != '#') {
      return;
    }
    const llvm::StringRef comment = llvm::StringRef(rest()).take_until(is_line_end);
    position_ += comment.size();

    llvm::StringRef body = comment.drop_front().ltrim();
    if (body.consume_front("type:") && !body.ltrim().starts_with("ignore")) {
      result_.type_comments.push_back(
          {static_cast<std::uint32_t>(position_ - body.size()), position_});
    }
  }

  void read_token() {
    const char next = peek();
    if (llvm::isDigit(next) || (next == '.' && llvm::isDigit(peek(1)))) {
      read_number();
    } else if (is_name_character(next)) {
      read_word();
    } else if (next == '"' || next == '\'') {
      read_string(position_);
    } else {
      read_symbol();
    }
  }

  void read_number() {
    const std::uint32_t start = position_;
    const auto skip_digits = [&](bool (*is_digit)(char)) {
      while (is_digit(peek()) || peek() == '_') {
        ++position_;
      }
    };
    if (peek() == '0' && llvm::StringRef("xXoObB").contains(peek(1))) {
      position_ += 2;
      skip_digits(llvm::isHexDigit);
    } else {
      skip_digits(llvm::isDigit);
      if (skip(".")) {
        skip_digits(llvm::isDigit);
      }
      const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
      if (llvm::toLower(peek()) == 'e' && llvm::isDigit(peek(1 + sign))) {
        position_ += 1 + sign;
        skip_digits(llvm::isDigit);
      }
      position_ += llvm::toLower(peek()) == 'j' ? 1 : 0;
    }
    add(TokenKind::Number, start);
  }

  void read_word() {
    const std::uint32_t start = position_;
    while (is_name_character(peek())) {
      if (is_typographic(read_character())) {
        fail_from(start, "a typographic space, quote or dash is not valid here; retype it");
      }
    }
    const std::string_view word = text_.substr(start, position_ - start);
    if ((peek() == '"' || peek() == '\'') && is_string_prefix(word)) {
      read_string(start);
    } else {
      add(find_keyword(word).value_or(TokenKind::Name), start);
    }
  }

  llvm::UTF32 read_character() {
    if (llvm::isASCII(peek())) {
      return text_[position_++];
    }
    const auto* bytes = reinterpret_cast<const llvm::UTF8*>(text_.data());
    const llvm::UTF8* next = bytes + position_;
    llvm::UTF32 code = 0;
    if (llvm::convertUTF8Sequence(&next, bytes + text_.size(), &code, llvm::strictConversion) !=
        llvm::conversionOK) {
      fail_from(position_, "the file is not valid UTF-8");
    }
    position_ = next - bytes;
    return code;
  }

  void read_symbol() {
    const std::uint32_t start = position_;
    const std::optional<TokenKind> kind = find_symbol(rest());
    if (!kind) {
      fail_from(start, llvm::isPrint(peek())
                           ? fmt::format("unexpected character '{}'", peek())
                           : fmt::format("unexpected byte {:#04x}", static_cast<int>(peek())));
    }
    position_ += spelling_of(*kind).size();
    track_bracket(start);
    add(is_arithmetic(*kind) && skip("=") ? TokenKind::Augmented : *kind, start);
  }

  void track_bracket(std::uint32_t place) {
    constexpr std::string_view openers = "([{";
    const char bracket = text_[place];
    if (openers.find(bracket) != std::string_view::npos) {
      brackets_.push_back(place);
      if (brackets_.size() > max_syntax_depth) {
        fail_from(place, fmt::format("brackets nest more than {} deep", max_syntax_depth));
      }
    } else if (const auto index = std::string_view(")]}").find(bracket); index < openers.size()) {
      if (brackets_.empty()) {
        fail_from(place, fmt::format("'{}' closes nothing", bracket));
      }
      if (const char opener = text_[brackets_.back()]; opener != openers[index]) {
        fail_from(place, fmt::format("'{}' does not close the '{}' on line {}", bracket, opener,
                                     source_->position(brackets_.back()).line));
      }
      brackets_.pop_back();
    }
  }

  // The prefix, from `start`, has been read.
  void read_string(std::uint32_t start) {
    const llvm::StringRef prefix = text_.substr(start, position_ - start);
    const bool is_triple = peek(1) == peek() && peek(2) == peek();
    const Quotes quotes{start, rest().substr(0, is_triple ? 3 : 1),
                        prefix.contains_insensitive('r')};
    position_ += quotes.mark.size();

    if (!prefix.contains_insensitive('f')) {
      while (!skip(quotes.mark)) {
        skip_string_character(quotes);
      }
      add(TokenKind::String, start);
      return;
    }
    add(TokenKind::FormatStart, start);
    read_format_pieces(quotes, false);
    position_ += quotes.mark.size();
    add(TokenKind::FormatEnd, position_ - quotes.mark.size());
  }

  void skip_string_character(const Quotes& quotes) {
    if (skip("\\") && skip_line_end()) {
      return;
    }
    if (at_end() || (is_line_end(peek()) && quotes.mark.size() == 1)) {
      fail_from(quotes.start, "this string is never closed");
    }
    read_character();
  }

  // Reads up to the closing quotes, or up to the `}` that ends a format specification.
  void read_format_pieces(const Quotes& quotes, bool is_specification) {
    while (true) {
      const std::uint32_t start = position_;
      skip_format_text(quotes, is_specification);
      add(TokenKind::FormatText, start);
      if (peek() != '{') {
        break;
      }
      read_format_field(quotes);
    }
    if (is_specification != (peek() == '}')) {
      fail_from(position_, "unbalanced braces in an f-string; double one that stands for itself");
    }
  }

  void skip_format_text(const Quotes& quotes, bool is_specification) {
    while (!rest().starts_with(quotes.mark)) {
      if (!is_specification && (skip("{{") || skip("}}"))) {
        continue;
      }
      if (peek() == '{' || peek() == '}') {
        return;
      }
      if (!quotes.is_raw && skip("\\N{")) {
        while (!skip("}")) {
          skip_string_character(quotes);
        }
      } else if (peek() == '\\' && (peek(1) == '{' || peek(1) == '}')) {
        ++position_;
      } else {
        skip_string_character(quotes);
      }
    }
  }

  void read_format_field(const Quotes& quotes) {
    const std::size_t outside = brackets_.size();
    read_symbol();
    while (brackets_.size() > outside) {
      if (!skip_blanks(true)) {
        fail_from(quotes.start, "this f-string is never closed");
      }
      if (brackets_.size() == outside + 1 && skip(":")) {
        add(TokenKind::Colon, position_ - 1);
        read_format_pieces(quotes, true);
      }
      read_token();
    }
  }

  const std::shared_ptr<const Source>& source_;
  std::string_view text_;
  std::uint32_t position_;
  std::vector<int> indents_;
  std::vector<std::uint32_t> brackets_;  // Where each open one is.
  Tokens result_;
};

}  // namespace

Tokens tokenize_file(const std::shared_ptr<const Source>& source) {
  return Lexer(source, {0, static_cast<std::uint32_t>(source->text().size())}).read_file();
}

Tokens tokenize_fragment(const std::shared_ptr<const Source>& source, Span span) {
  return Lexer(source, span).read_fragment();
}

}  // namespace taper::frontend
