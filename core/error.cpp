#include "core/error.h"

#include <algorithm>
#include <vector>

namespace taper {

struct Error::Details {
  ErrorKind kind;
  std::string cause;
  std::vector<CallSite> frames{};  // Innermost first.

  // What the frames come to.
  std::string message{};
  std::string file{};
  Source::Position position{};
  std::string report{};
};

namespace {

bool is_in_user_source(const CallSite& frame) {
  return frame.location && !frame.location.source->is_built_in();
}

std::string place_of(const Location& location) {
  const auto [line, column] = location.source->position(location.begin);
  return fmt::format("{}:{}:{}", location.source->name(), line, column);
}

// The source line and a caret under the place. A long line is cut to the part around the place.
std::string excerpt(const Location& location) {
  constexpr std::size_t context = 120;
  const std::string_view text = location.source->text();
  const std::string_view line = location.source->line_at(location.begin);
  const std::size_t line_start = line.data() - text.data();
  const std::size_t start = std::min(location.begin - line_start, line.size());

  const std::size_t shown_from = start > context ? start - context : 0;
  const std::string_view before = line.substr(shown_from, start - shown_from);
  const std::string_view after = line.substr(start, context);
  const std::size_t width = count_code_points(after.substr(0, location.end - location.begin));

  std::string indent;
  for (const char byte : before) {
    if ((byte & 0xC0) != 0x80) {
      indent += byte == '\t' ? '\t' : ' ';
    }
  }
  const std::string underline(std::max<std::size_t>(width, 1) - 1, '~');
  return fmt::format("\n{}{}\n{}^{}", before, after, indent, underline);
}

}  // namespace

struct ErrorAccess {
  using Details = Error::Details;

  static void describe(Details& details) {
    const std::vector<CallSite>& frames = details.frames;
    auto primary = std::ranges::find_if(frames, is_in_user_source);
    if (primary == frames.end()) {
      primary = std::ranges::find_if(
          frames, [](const CallSite& frame) { return static_cast<bool>(frame.location); });
    }
    if (primary == frames.end()) {
      const bool is_named = !frames.empty() && !frames.back().operator_name.empty();
      details.message = (is_named ? frames.back().operator_name + ": " : "") + details.cause;
      details.report = "error: " + details.message;
      return;
    }

    const std::string& name = primary->operator_name;
    details.message = name.empty() ? details.cause : fmt::format("{}: {}", name, details.cause);
    const auto named = std::find_if(primary, frames.end(),
                                    [](const CallSite& frame) { return !frame.submodule.empty(); });
    details.message += named == frames.end() ? "" : fmt::format(" (in {})", named->submodule);
    details.file = primary->location.source->name();
    details.position = primary->location.source->position(primary->location.begin);
    details.report = fmt::format("{}: error: {}{}", place_of(primary->location), details.message,
                                 excerpt(primary->location));

    // A cycle passes the same places many times, and each is shown once.
    const auto add_note = [&](const Location& location, std::string_view text) {
      const std::string note =
          location ? fmt::format("\n{}: note: {}", place_of(location), text) : "";
      if (details.report.find(note) == std::string::npos) {
        details.report += note;
      }
    };
    for (auto frame = primary; frame != frames.begin();) {
      add_note((--frame)->location, "in its decomposition");
    }
    for (auto frame = primary + 1; frame != frames.end(); ++frame) {
      add_note(frame->location, "called from here");
    }
  }

  static Error unwound(Error error, const Location& location, std::string_view operator_name) {
    auto details = std::make_shared<Details>(*error.details_);
    details->frames.push_back({location, std::string(operator_name)});
    for (const CallSite* site = location.caller.get(); site != nullptr;
         site = site->location.caller.get()) {
      details->frames.push_back(*site);
    }
    describe(*details);
    error.details_ = std::move(details);
    return error;
  }
};

Error::Error(ErrorKind kind, std::string message) {
  auto details = std::make_shared<Details>(Details{kind, std::move(message)});
  ErrorAccess::describe(*details);
  details_ = std::move(details);
}

ErrorKind Error::kind() const noexcept {
  return details_->kind;
}
const std::string& Error::message() const noexcept {
  return details_->message;
}
const std::string& Error::file() const noexcept {
  return details_->file;
}
int Error::line() const noexcept {
  return details_->position.line;
}
int Error::column() const noexcept {
  return details_->position.column;
}
const char* Error::what() const noexcept {
  return details_->report.c_str();
}

Error unwound_through(const Error& error, const Location& location,
                      std::string_view operator_name) {
  return ErrorAccess::unwound(error, location, operator_name);
}

std::string_view name_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Compile:
      return "compile";
    case ErrorKind::Runtime:
    case ErrorKind::Resource:
      return "runtime";
    case ErrorKind::Unsupported:
      return "unsupported";
    case ErrorKind::Input:
      break;
  }
  return "input";
}

}  // namespace taper
