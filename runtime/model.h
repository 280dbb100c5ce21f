// The module in an archive, with its methods bound to it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/error.h"
#include "frontend/archive/archive_script.h"
#include "runtime/turns.h"

namespace taper {

class Model {
 public:
  /// Compiles every method, since any of them may write an attribute. Throws on a bad archive.
  Model(const std::filesystem::path& path, const Environment& environment, bool optimizes);

  /// Its signature has no `self`. Throws if there is no such method, or if it did not compile.
  const ir::Function& method(std::string_view name) const;

  /// The module, if the method's graph takes it before the arguments. Otherwise null.
  const Value* state_for(const ir::Function& method) const;

  const frontend::ExtraFiles& extra_files() const { return script_.extra_files(); }

  /// For the calls that take the state.
  Turns& turns() { return turns_; }

  /// Throws the error of a method that did not compile, if there is one.
  std::set<std::string> missing_operators() const;

 private:
  std::string name_;
  frontend::ArchiveScript script_;
  std::map<std::string, ir::Function, std::less<>> methods_;
  std::map<std::string, Error, std::less<>> failures_;
  Turns turns_;
};

}  // namespace taper
