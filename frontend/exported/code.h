// The script that an exported program is turned into. None of the file's text enters it but as a
// quoted string or a checked name.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "core/source.h"

namespace taper::frontend {

class Code {
 public:
  template <typename... Parts>
  void line(fmt::format_string<Parts...> format, Parts&&... parts) {
    add_line(fmt::format(format, std::forward<Parts>(parts)...));
  }

  /// `header:`, and then the lines that `body` writes, indented.
  void block(std::string_view header, llvm::function_ref<void()> body);

  /// Raises a `ValueError` if the condition holds. The rest is a format and its arguments.
  void raise_if(std::string_view condition, std::string_view message,
                const std::vector<std::string>& arguments = {});

  /// A name for a variable that has not been used.
  std::string fresh(std::string_view hint);

  /// Where the lines from here on came from, as a node's metadata gives it. Either may be empty.
  void set_origin(std::string_view stack_trace, std::string_view module_stack);

  const std::string& text() const { return text_; }

  /// The origin of the text from each offset on. One that has no source still names its submodule.
  std::map<std::uint32_t, Location> origins() const;

 private:
  struct Origin {
    std::string file{};
    std::size_t line = 0;
    std::string submodule{};
  };

  void add_line(std::string_view line);

  std::string text_;
  std::size_t depth_ = 0;
  std::size_t name_count_ = 0;
  std::map<std::uint32_t, Origin> origins_;
  /// The lines that stack traces have quoted, by file and number.
  std::map<std::string, std::map<std::size_t, std::string>> quoted_;
};

/// Letters, digits and underscores, with no digit first.
bool is_identifier(std::string_view word);

/// `a, b, `, which is a tuple or its targets at any length but zero.
std::string each_with_comma(const std::vector<std::string>& items);

}  // namespace taper::frontend
