#include "frontend/exported/json.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "core/stack.h"
#include "frontend/archive/zip_reader.h"
#include "frontend/limits.h"

namespace taper::frontend {
namespace {

// LLVM's parser recurses, and has no limit of its own.
void check_json_depth(std::string_view text, std::string_view name) {
  std::size_t depth = 0;
  bool is_quoted = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char next = text[index];
    index += next == '\\' ? 1 : 0;
    is_quoted ^= next == '"';
    if (!is_quoted && (next == '[' || next == '{') && ++depth > max_syntax_depth) {
      fail(ErrorKind::Input, "{} nests more than {} deep", name, max_syntax_depth);
    }
    depth -= !is_quoted && depth > 0 && (next == ']' || next == '}') ? 1 : 0;
  }
}

template <typename Optional>
auto require_json(const Json& json, const Optional& found, std::string_view expected) {
  if (!found) {
    json.refuse(expected);
  }
  return found;
}

}  // namespace

void Json::refuse(std::string_view expected) const {
  fail_damaged(fmt::format("'{}' is not {}", name_, expected));
}

std::optional<Json> Json::find(std::string_view key) const {
  const llvm::json::Object& object = *require_json(*this, value_->getAsObject(), "an object");
  const auto found = object.find(key);
  if (found == object.end() || found->second.getAsNull()) {
    return std::nullopt;
  }
  return Json(found->second, llvm::StringRef(found->first));
}

Json Json::operator[](std::string_view key) const {
  if (const std::optional<Json> found = find(key)) {
    return *found;
  }
  fail_damaged(fmt::format("'{}' has no '{}'", name_, key));
}

std::vector<Json> Json::items() const {
  std::vector<Json> result;
  for (const llvm::json::Value& item : *require_json(*this, value_->getAsArray(), "a list")) {
    result.emplace_back(item, name_);
  }
  return result;
}

std::vector<std::pair<std::string_view, Json>> Json::entries() const {
  std::vector<std::pair<std::string_view, Json>> result;
  for (const auto& [key, item] : *require_json(*this, value_->getAsObject(), "an object")) {
    const std::string_view name = llvm::StringRef(key);
    result.emplace_back(name, Json(item, name));
  }
  std::ranges::sort(result, {}, &std::pair<std::string_view, Json>::first);
  return result;
}

std::pair<std::string_view, Json> Json::tagged() const {
  const auto all = entries();
  if (all.size() != 1) {
    refuse("an object with one key");
  }
  return all.front();
}

std::string_view Json::text() const {
  return *require_json(*this, value_->getAsString(), "a string");
}

std::int64_t Json::integer() const {
  return *require_json(*this, value_->getAsInteger(), "an integer");
}

double Json::real() const {
  using Limits = std::numeric_limits<double>;
  const llvm::StringRef word = value_->getAsString().value_or("");
  if (word == "Infinity" || word == "-Infinity") {
    return word == "Infinity" ? Limits::infinity() : -Limits::infinity();
  }
  return word == "NaN" ? Limits::quiet_NaN()
                       : *require_json(*this, value_->getAsNumber(), "a number");
}

bool Json::flag() const {
  return *require_json(*this, value_->getAsBoolean(), "true or false");
}

llvm::json::Value parse_json(std::string_view text, std::string_view name) {
  check_stack();
  check_json_depth(text, name);
  llvm::Expected<llvm::json::Value> parsed = llvm::json::parse(text);
  if (!parsed) {
    fail_damaged(fmt::format("{} is not JSON: {}", name, llvm::toString(parsed.takeError())));
  }
  return std::move(*parsed);
}

}  // namespace taper::frontend
