#include "core/source.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/file.h"

namespace taper {

Source::Source(std::string name, std::string text, Origin origin)
    : name_(std::move(name)), text_(std::move(text)), origin_(origin), line_starts_{0} {
  check_text_size(text_.size(), name_);
  for (std::uint32_t next = 1; next <= text_.size(); ++next) {
    if (text_[next - 1] == '\n' || (text_[next - 1] == '\r' && text_[next] != '\n')) {
      line_starts_.push_back(next);
    }
  }
}

std::size_t Source::line_index(std::uint32_t offset) const {
  return std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin() - 1;
}

Source::Position Source::position(std::uint32_t offset) const {
  const std::size_t index = line_index(offset);
  const std::uint32_t start = line_starts_[index];
  const std::size_t column = count_code_points(text().substr(start, offset - start));
  return {static_cast<int>(index + 1), static_cast<int>(column + 1)};
}

std::string_view Source::line_at(std::uint32_t offset) const {
  const std::string_view rest = text().substr(line_starts_[line_index(offset)]);
  return rest.substr(0, rest.find_first_of("\r\n"));
}

Location inlined_at(const Location& location, const std::shared_ptr<const CallSite>& site) {
  Location result = location;
  result.caller = site;
  if (const CallSite* inner = location.caller.get()) {
    result.caller = std::make_shared<const CallSite>(
        CallSite{inlined_at(inner->location, site), inner->operator_name, inner->submodule});
  }
  return result;
}

const Location& user_location(const Location& location) {
  const Location* place = &location;
  while (place->caller && (!place->source || place->source->is_built_in())) {
    place = &place->caller->location;
  }
  return *place;
}

std::string file_and_line(const Location& location) {
  if (!location) {
    return "<unknown>";
  }
  return fmt::format("{}:{}", location.source->name(),
                     location.source->position(location.begin).line);
}

std::size_t count_code_points(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace taper
