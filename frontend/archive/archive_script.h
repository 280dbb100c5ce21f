// The code of an archive, compiled against the module that it holds.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "builtins/environment.h"
#include "frontend/archive/restore.h"

namespace taper::frontend {

/// For one thread at a time. Its functions live as long as it does.
class ArchiveScript {
 public:
  /// Throws unless the objects have the attributes that the code declares.
  ArchiveScript(const std::string& name, Archive archive, const Environment& environment,
                RunFunction run);
  ~ArchiveScript();

  /// The module: an object.
  const Value& root() const;

  /// The module's own, in alphabetical order.
  std::vector<std::string> method_names() const;

  /// One of those methods, which takes `self` first. Throws if it does not compile.
  const ir::Function& method(std::string_view name);

  /// Whether the code was generated from a `.pt2` file.
  bool is_exported() const;

  /// Where a method's inlined graph comes from an exported program, gives its nodes the places in
  /// the model's own source.
  void restore_origins(ir::Graph& graph) const;

  /// Null if the object's class declares no such attribute.
  const ir::Type* attribute_type(const Object& object, std::string_view name) const;

  /// The operators that Taper lacks: those that any of the code names, and the overloads that the
  /// methods compiled so far call.
  std::set<std::string> missing_operators() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace taper::frontend
