// Source text, and places in it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace taper {

class Source {
 public:
  /// Errors point at the user's source first, and at Taper's own scripts only after that.
  enum class Origin { User, BuiltIn };

  struct Position {
    int line;    ///< From 1.
    int column;  ///< From 1, in code points.
  };

  Source(std::string name, std::string text, Origin origin = Origin::User);

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }
  bool is_built_in() const { return origin_ == Origin::BuiltIn; }

  Position position(std::uint32_t offset) const;

  /// The line that holds `offset`, without its ending.
  std::string_view line_at(std::uint32_t offset) const;

 private:
  std::size_t line_index(std::uint32_t offset) const;

  std::string name_;
  std::string text_;
  Origin origin_;
  std::vector<std::uint32_t> line_starts_;
};

struct CallSite;

/// A range of bytes in a source. The default one is unknown.
struct Location {
  std::shared_ptr<const Source> source{};
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  /// For code that was inlined, the call that it replaced.
  std::shared_ptr<const CallSite> caller{};

  explicit operator bool() const { return source != nullptr; }
};

struct CallSite {
  Location location;
  /// The operator whose decomposition was entered, such as `aten::var`; empty for a function.
  std::string operator_name{};
  /// The submodule whose method was entered, such as `encoder.layer.3`.
  std::string submodule{};
};

/// Where `location` is once the body that holds it has been inlined at `site`.
Location inlined_at(const Location& location, const std::shared_ptr<const CallSite>& site);

/// The innermost place in the user's source on the chain of callers, or else the outermost place.
const Location& user_location(const Location& location);

/// `file:line`.
std::string file_and_line(const Location& location);

/// The number of code points in UTF-8 text.
std::size_t count_code_points(std::string_view text);

}  // namespace taper
