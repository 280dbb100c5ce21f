#include "core/text.h"

#include <algorithm>
#include <utility>

#include "core/source.h"

namespace taper {
namespace {

constexpr std::size_t code_points_per_mark = 64;

bool starts_code_point(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) != 0x80;
}

}  // namespace

IndexedText::IndexedText(std::string bytes) : bytes_(std::move(bytes)) {
  index_from(0);
}

void IndexedText::index_from(std::size_t offset) {
  const std::size_t length = length_ + count_code_points(std::string_view(bytes_).substr(offset));
  if (length == bytes_.size()) {
    length_ = length;
    return;
  }
  if (marks_.empty()) {
    length_ = offset = 0;
  }
  for (; offset < bytes_.size(); ++offset) {
    if (starts_code_point(bytes_[offset]) && length_++ % code_points_per_mark == 0) {
      marks_.push_back(offset);
    }
  }
}

std::size_t IndexedText::offset_of(std::size_t index) const {
  if (index >= length_ || marks_.empty()) {
    return index < length_ ? index : bytes_.size();
  }
  std::size_t offset = marks_[index / code_points_per_mark];
  for (std::size_t left = index % code_points_per_mark; left > 0;) {
    left -= starts_code_point(bytes_[++offset]) ? 1 : 0;
  }
  return offset;
}

std::size_t IndexedText::index_at(std::size_t offset) const {
  const auto after = std::ranges::upper_bound(marks_, offset);
  if (after == marks_.begin()) {
    return length_ == bytes_.size() ? offset : 0;
  }
  return ((after - 1 - marks_.begin()) * code_points_per_mark) +
         count_code_points(std::string_view(bytes_).substr(after[-1], offset - after[-1]));
}

std::string_view IndexedText::between(std::size_t first, std::size_t last) const {
  const std::size_t begin = offset_of(first);
  return std::string_view(bytes_).substr(begin, offset_of(last) - begin);
}

void IndexedText::append(std::string_view more) {
  bytes_ += more;
  index_from(bytes_.size() - more.size());
}

}  // namespace taper
