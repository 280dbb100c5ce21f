// What the names at the top level of a file stand for. The file is read, never run.
#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <llvm/ADT/StringMap.h>

#include "builtins/environment.h"
#include "frontend/limits.h"
#include "frontend/scope/changes.h"
#include "frontend/scope/dialect.h"
#include "frontend/scope/files.h"
#include "frontend/scope/mode.h"
#include "frontend/scope/symbols.h"

namespace taper::frontend {

class ModuleScope {
 public:
  static constexpr std::uint32_t end_of_file = std::numeric_limits<std::uint32_t>::max();

  /// Throws on a syntax error.
  ModuleScope(std::shared_ptr<const Source> source, const Environment& environment,
              std::shared_ptr<std::recursive_mutex> mutex, Dialect dialect = {},
              const ImportFolders& folders = {});

  /// A file that `script` imports by a dotted name. It binds nothing before `read_top_level`.
  ModuleScope(std::shared_ptr<const Source> source, std::string name, ModuleScope& script);
  void read_top_level() { read(statements_); }

  Files& files() const { return files_; }

  const Environment& environment() const { return environment_; }
  const Dialect& dialect() const { return dialect_; }
  SyntaxTree& tree() { return tree_; }
  const SyntaxTree& tree() const { return tree_; }
  bool is_built_in() const { return tree_.source()->is_built_in(); }

  /// Guards everything here, all of which is filled in on first use.
  std::recursive_mutex& mutex() const { return *mutex_; }

  /// Every top-level `def`, in order.
  llvm::ArrayRef<ScriptFunction*> definitions() const { return definitions_; }

  /// What `name` means to code that runs at the offset `position`. A name that the file does not
  /// bind is its own path, so `torch` and `Tensor` need no import.
  Global lookup(std::string_view name, std::uint32_t position = end_of_file) const;

  /// The same, but empty for a name that the file neither binds nor imports with a star.
  std::optional<Global> find(std::string_view name, std::uint32_t position = end_of_file) const;

  /// An import's dotted name, with no dots at its start if it lies in one of the folders.
  Path absolute(const std::string& imported) const;

  /// As `lookup`, for a name or a path's attribute. Empty for any other expression.
  std::optional<Global> resolve(const Expression& expression,
                                std::uint32_t position = end_of_file) const;

  /// The dotted name that the expression resolves to; otherwise empty.
  std::string path_of(const Expression& expression, std::uint32_t position = end_of_file) const;

  /// The dotted name of a decorator, called or not. One that the file defines is its own name.
  std::string decorator_name(const Expression& decorator) const;

  /// Whether one of the definition's decorators has this as the last part of its name.
  bool is_decorated(const Statement& definition, std::string_view name) const;

  /// Null unless the type is that of a class, a named tuple or an enum of one of the files.
  Class* class_of(const ir::Type& type) const { return files_.classes_by_name.lookup(type.name()); }

  const std::deque<Class>& classes() const { return classes_; }
  const Changes& changes() const { return changes_; }

  /// The top-level statement, here before `position` or in another of the files, that may have
  /// changed the constant, or replaced what the dotted name stands for.
  Location change_to(const ModuleConstant& constant, std::uint32_t position) const;
  Location patch_of(const std::string& name, std::uint32_t position) const;

  /// What other files call one of its names.
  std::string qualified(std::string_view name) const;

  /// What each function is in other modes.
  std::map<std::pair<const ir::Function*, Mode>, ir::Function> functions_in_modes;

  /// Every name that the file binds.
  std::vector<std::string> names() const;

  Nesting nest(const Location& location) {
    return {files_.depth, max_compile_depth, [&] { return location; }};
  }

 private:
  struct Binding {
    std::uint32_t position;
    Global global;
  };

  void read(Statements statements);
  void read(const Statement& statement);
  void read_unsure(Statements statements);
  void read_imports(const Statement& statement);
  void read_function(const Statement& statement);
  void read_class(const Statement& statement);
  void read_assignment(const Expression& target, const Expression& value,
                       const Expression* annotation, const Statement& statement);
  void forget(const Expression& target, const Statement& statement);
  void bind(std::string_view name, Global global, const Statement& statement);
  Class& add_class(std::string_view name, Class::Kind kind, const Statement& statement);

  Environment environment_;
  std::shared_ptr<std::recursive_mutex> mutex_;
  Dialect dialect_;
  SyntaxTree tree_;
  Statements statements_;
  std::unique_ptr<Files> own_files_;
  Files& files_;
  std::string name_;

  llvm::StringMap<std::vector<Binding>> bindings_;
  std::vector<std::string> starred_modules_;
  std::vector<ScriptFunction*> definitions_;

  std::deque<ScriptFunction> functions_;
  std::deque<Class> classes_;
  std::deque<ModuleConstant> constants_;
  Changes changes_{*this};
};

/// `if __name__ == ...:`, whose body importing the file would not run.
bool is_main_guard(const Statement& statement);

/// `c` for `a.b.c`.
std::string_view last_part(std::string_view dotted_name);

}  // namespace taper::frontend
