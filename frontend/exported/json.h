// A view of the JSON in a `.pt2` file, which says that the file is damaged where it finds no such
// thing as it is asked for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <llvm/Support/JSON.h>

namespace taper::frontend {

class Json {
 public:
  /// `name` is for errors. Both must outlive the view.
  Json(const llvm::json::Value& value, std::string_view name) : value_(&value), name_(name) {}

  Json operator[](std::string_view key) const;
  /// Empty if the key is absent or null.
  std::optional<Json> find(std::string_view key) const;

  std::vector<Json> items() const;
  /// In alphabetical order.
  std::vector<std::pair<std::string_view, Json>> entries() const;
  /// An object with one key, which says what kind of thing its value is.
  std::pair<std::string_view, Json> tagged() const;

  const llvm::json::Value& value() const { return *value_; }
  std::string_view text() const;
  std::int64_t integer() const;
  double real() const;
  bool flag() const;

  [[noreturn]] void refuse(std::string_view expected) const;

 private:
  const llvm::json::Value* value_;
  std::string_view name_;
};

llvm::json::Value parse_json(std::string_view text, std::string_view name);

}  // namespace taper::frontend
