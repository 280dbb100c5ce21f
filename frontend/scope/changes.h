// Finds which of a file's constants its top level changes in place, without running it.
//
// It follows aliases, items, and the file's own functions, and errs towards finding a change.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "frontend/scope/symbols.h"

namespace taper::frontend {

class ModuleScope;

class Changes {
 public:
  explicit Changes(const ModuleScope& scope) : scope_(scope) {}

  /// Takes in a top-level statement, once the scope has bound its names.
  void run(const Statement& statement);

  /// The statement before `position` that may have changed the constant, which has this value.
  std::optional<Span> change_to(const ModuleConstant& constant, const Value& value,
                                std::uint32_t position) const;

  /// One that replaces an attribute of a module or a class, given by its dotted name.
  std::optional<Span> patch_of(const std::string& name) const;

  /// A call that changes what every function means, such as `torch.set_default_dtype`.
  const Expression* global_setting() const { return global_setting_; }

 private:
  class Run;

  /// A constant's value, or with `true` anything inside it.
  using Place = std::pair<const ModuleConstant*, bool>;

  /// What a value may be, and what it may hold.
  struct Sharing {
    std::set<Place> is{};
    std::set<Place> holds{};

    void add(const Sharing& other);
    Sharing item() const { return {holds, holds}; }
    Sharing copy() const { return {{}, holds}; }
    Sharing holder() const;
    auto operator<=>(const Sharing&) const = default;
  };

  const ModuleScope& scope_;
  std::map<const ModuleConstant*, Sharing> sharing_;
  std::map<std::string_view, Sharing> variables_;  // At the top level, besides the constants.
  std::map<Place, Span> changes_;
  std::map<std::string, Span, std::less<>> patches_;
  std::optional<Span> gave_up_at_;
  std::size_t steps_ = 0;
  const Expression* global_setting_ = nullptr;
};

}  // namespace taper::frontend
