// What the public handles point to.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "core/error.h"
#include "core/exceptions.h"
#include "decompositions/extension_table.h"
#include "decompositions/user_script.h"
#include "runtime/access.h"
#include "runtime/contents.h"
#include "runtime/executor.h"

namespace taper {

struct DecompositionTable::Impl : ExtensionTable {};

struct Profiles::Impl {
  std::mutex mutex;
  ProfileSet profiles;

  ProfileSet snapshot();
  void record(const std::string& name, CallProfile call);
};

struct Library::Impl {
  std::shared_ptr<const Scope> built_ins = std::make_shared<const Scope>();
  std::shared_ptr<ExtensionTable> table = std::make_shared<ExtensionTable>();
  /// Held from the checks on a registration until it is in its table.
  std::mutex registering;

  /// A new scope with what is registered now.
  std::shared_ptr<Scope> scope(const Options& options = {}) const;

  /// Registers what `prepare` adds to a new scope and returns, in `separate` if that is given.
  Registration commit(llvm::function_ref<Extensions(Scope&)> prepare,
                      const std::optional<DecompositionTable>& separate = std::nullopt);
};

struct Module::Impl {
  Impl(std::shared_ptr<Scope> own_scope, const passes::Options& passes, const Options& options)
      : scope(std::move(own_scope)), optimizes(options.optimize), executor(passes, options) {}

  std::shared_ptr<Scope> scope;
  /// It gives expressions their names. It is empty unless the module came from Python source.
  std::optional<UserScript> script;
  /// For the calls that take the state.
  Turns turns;
  ModuleContents contents;
  bool optimizes;
  Executor executor;

  /// Never held while compiling.
  std::mutex mutex;
  /// By the name that was asked for, which spares a known function the front end's lock.
  std::map<std::optional<std::string>, const ir::Function*> definitions;
  std::map<const ir::Function*, const Program*> programs;
};

struct Function::Impl {
  Impl(Module owner, const ir::Function& definition, const Program& own_program)
      : module(std::move(owner)), signature(definition.signature()), program(own_program) {
    state = RuntimeAccess::state_for(module, definition);
    if (Model* model = RuntimeAccess::impl(module)->contents.attributes.get()) {
      is_stale = &model->staleness_of(definition);
    }
  }

  Module module;
  const ir::Schema& signature;
  const Program& program;
  /// What the program takes before the arguments, if anything.
  const Value* state = nullptr;
  /// For a model's method. Once it is set, the module has another function of this name.
  const std::atomic<bool>* is_stale = nullptr;
};

}  // namespace taper
