// Reads the tokens of IR text, skipping spaces and comments.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include "core/source.h"

namespace taper::ir {

class WeightsReader;

/// Letters, digits, `_`, `.` and anything beyond ASCII.
bool is_word_character(char character);

/// In double quotes, with C's escapes.
std::string string_literal(std::string_view text);

/// Each `expect` and `read` throws a compile error at the token if it is not what they want.
class Scanner {
 public:
  static constexpr int max_depth = 1000;

  /// Bounds the depth of recursive descent for as long as it lives.
  class Nesting {
   public:
    explicit Nesting(Scanner& scanner);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --scanner_.depth_; }

   private:
    Scanner& scanner_;
  };

  /// Where the tensors are whose elements the text leaves out. May be null.
  WeightsReader* weights = nullptr;
  /// Only a graph's state may hold an object.
  bool allows_objects = false;

  explicit Scanner(std::shared_ptr<const Source> source);

  /// The text from the next token on.
  llvm::StringRef rest() const { return text_.drop_front(position_); }
  void advance(std::size_t count);
  void skip_line();

  /// Where the next token starts, and the range from such a place to the end of the last token.
  std::uint32_t position() const { return position_; }
  Location since(std::uint32_t begin) const;

  /// Punctuation, or the start of a token.
  bool accept(llvm::StringRef text);
  void expect(llvm::StringRef text);

  /// The next word, which is empty if there is none.
  llvm::StringRef peek_word() const { return rest().take_while(is_word_character); }
  bool accept_word(llvm::StringRef word);
  llvm::StringRef read_word(std::string_view description);

  std::int64_t read_integer();
  std::string read_string();

  /// Reads items that commas separate, and then `closer`.
  void read_items(llvm::StringRef closer, llvm::function_ref<void()> read_item);

  [[noreturn]] void fail_expecting(std::string_view description) const;

 private:
  std::shared_ptr<const Source> source_;
  llvm::StringRef text_;
  std::uint32_t position_ = 0;
  std::uint32_t last_token_end_ = 0;
  int depth_ = 0;
};

}  // namespace taper::ir
