// What the public handles point to.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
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

  const Program& load(const ir::Function& definition);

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
  /// By what `with_gradients` was asked for.
  std::map<std::tuple<const ir::Function*, std::vector<std::string>, std::string>,
           std::pair<std::unique_ptr<ir::Function>, const Program*>>
      gradients;
};

struct GradientChoice {
  std::vector<std::string> names;
  Value output;
};

struct Function::Impl {
  Impl(Module owner, const ir::Function& source, const Program& own_program,
       const ir::Schema* own_signature = nullptr, std::optional<GradientChoice> choice = {})
      : module(std::move(owner)),
        definition(source),
        signature(own_signature != nullptr ? *own_signature : source.signature()),
        program(own_program),
        gradients(std::move(choice)) {
    state = RuntimeAccess::state_for(module, definition);
    if (Model* model = RuntimeAccess::impl(module)->contents.attributes.get()) {
      is_stale = &model->staleness_of(definition);
    }
  }

  /// What takes its place once it is stale.
  Function renewed() const {
    const Function plain = module.function(signature.name);
    return gradients ? plain.with_gradients(gradients->names, gradients->output) : plain;
  }

  Module module;
  const ir::Function& definition;
  const ir::Schema& signature;
  const Program& program;
  /// Set if the program also gives gradients of the definition's result.
  std::optional<GradientChoice> gradients;
  /// What the program takes before the arguments, if anything.
  const Value* state = nullptr;
  /// For a model's method. Once it is set, the module has another function of this name.
  const std::atomic<bool>* is_stale = nullptr;
};

}  // namespace taper
