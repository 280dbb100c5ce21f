// A script and the files that it imports, which are read as they are needed.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include "frontend/scope/symbols.h"

namespace taper::frontend {

/// Where imports are looked for, in order. Nothing outside them is read, even by way of a link.
using ImportFolders = std::vector<std::filesystem::path>;

class Files {
 public:
  Files(ModuleScope& script, const ImportFolders& folders);
  ~Files();

  /// What `module.name` stands for. It stays a path unless one of the files binds it.
  Global member(const Path& module, std::string_view name);
  /// The same for a whole dotted name.
  Global follow(const Path& path);

  /// The script, and then the files that have been read.
  llvm::ArrayRef<ModuleScope*> scopes() const { return scopes_; }

  /// The script's dotted name within the folder that holds it furthest down.
  const std::string& script_name() const { return script_name_; }

  llvm::StringMap<Class*> classes_by_name;
  /// The syntax of each function that has been compiled.
  llvm::DenseMap<const ir::Function*, const ScriptFunction*> functions_compiled;
  /// Of what is being compiled, in all of the files together.
  std::size_t depth = 0;

 private:
  using Module = std::variant<ModuleScope*, Error>;

  /// Null if no file has that dotted name.
  const Module* module_named(const std::string& name);
  const Module& read(const std::filesystem::path& file, const std::string& name);

  ImportFolders folders_;
  std::string script_name_;
  std::vector<ModuleScope*> scopes_;
  std::vector<std::unique_ptr<ModuleScope>> imported_;
  std::map<std::filesystem::path, Module> by_file_;
  llvm::StringMap<const Module*> by_name_;
  std::set<std::string> followed_;  // The names on the way to the one that is being looked up.
};

}  // namespace taper::frontend
