// What a string value holds: UTF-8, which scripts index by code point.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace taper {

/// Each of its queries takes about the same time however long the text is.
class IndexedText {
 public:
  explicit IndexedText(std::string bytes);

  const std::string& bytes() const { return bytes_; }
  /// In code points.
  std::size_t length() const { return length_; }

  /// Where the code point at `index` starts, or the size in bytes if there are not that many.
  std::size_t offset_of(std::size_t index) const;
  /// How many code points start before `offset`.
  std::size_t index_at(std::size_t offset) const;
  std::string_view between(std::size_t first, std::size_t last) const;

  /// Only for the one holder of a string that no script can see again.
  void append(std::string_view more);

 private:
  void index_from(std::size_t offset);

  std::string bytes_;
  std::size_t length_ = 0;
  std::vector<std::size_t> marks_;  // Offsets at regular indices. None while each byte is one.
};

/// Does not check the kind.
inline IndexedText& text_of(const Value& string) {
  return *static_cast<IndexedText*>(ValueAccess::object(string));
}

}  // namespace taper
