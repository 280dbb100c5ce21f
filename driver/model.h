// The module in an archive, with its methods bound to it.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <llvm/ADT/DenseSet.h>

#include "core/error.h"
#include "frontend/archive/archive_script.h"
#include "passes/pipeline.h"
#include "runtime/module.h"

namespace taper {

/// Safe to use from many threads.
class Model final : public Attributes {
 public:
  /// Compiles every method, since any of them may write an attribute. Throws on a bad archive.
  Model(std::string name, llvm::function_ref<frontend::Archive()> read,
        const passes::Options& passes, const Options& options, Turns& turns);

  const std::vector<std::string>& method_names() const { return method_names_; }

  /// Its signature has no `self`. Throws if there is no such method, or if it did not compile.
  const ir::Function& method(std::string_view name);

  /// A flag that is set once the method holds a constant that the module no longer does.
  const std::atomic<bool>& staleness_of(const ir::Function& method);

  /// The module, which a method that touches state takes before the arguments.
  const Value& root() const { return script_->root(); }

  std::vector<std::string> attribute_names() override;
  Value attribute(std::string_view name) override;
  void set_attribute(std::string_view name, const Value& value) override;
  /// The very value that the methods use.
  Value shared_attribute(std::string_view name);

  bool is_exported() const { return script_->is_exported(); }

  /// Throws the error of a method that did not compile, if there is one.
  std::set<std::string> missing_operators();

 private:
  using Methods = std::map<std::string, ir::Function, std::less<>>;

  /// The methods, with the module's attributes as constants.
  struct Binding {
    Methods methods;
    std::atomic<bool> is_stale = false;
  };

  void inline_methods();
  const Binding& binding();
  Methods bind_methods() const;
  std::pair<Object*, std::string_view> find_attribute(std::string_view name) const;

  std::string name_;
  const passes::Options& passes_;
  std::unique_ptr<frontend::ArchiveScript> script_;
  std::vector<std::string> method_names_;
  /// Each takes `self`.
  Methods inlined_;
  std::map<std::string, Error, std::less<>> failures_;

  Turns& turns_;  // Those of the calls that take the state.
  /// Taken within a turn, and never around one.
  std::mutex mutex_;
  /// Only the last can be current. Handles to the others' functions may still be about.
  std::deque<Binding> bindings_;
  /// The attributes that were set after a binding. No later one makes constants of them.
  llvm::DenseSet<const Value*> variables_;
};

}  // namespace taper
