// What the public handles point to, where there is a compiler.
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
#include "driver/access.h"
#include "driver/contents.h"
#include "driver/jit.h"
#include "runtime/arguments.h"
#include "runtime/module.h"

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
  std::shared_ptr<cpu::KernelCache> kernels = std::make_shared<cpu::KernelCache>();
  /// Held from the checks on a registration until it is in its table.
  std::mutex registering;

  /// A new scope with what is registered now.
  std::shared_ptr<Scope> scope(const Options& options = {}) const;

  /// Registers what `prepare` adds to a new scope and returns, in `separate` if that is given.
  Registration commit(llvm::function_ref<Extensions(Scope&)> prepare,
                      const std::optional<DecompositionTable>& separate = std::nullopt);
};

struct CompiledModule final : RuntimeAccess::ModuleImpl {
  CompiledModule(std::shared_ptr<Scope> own_scope, const passes::Options& passes,
                 const Options& own_options, std::shared_ptr<cpu::KernelCache> kernels = nullptr)
      : scope(std::move(own_scope)),
        options(own_options),
        jit(passes, own_options, std::move(kernels)) {}

  Function function(const Module& self, std::optional<std::string_view> name) override;
  std::vector<std::string> function_names() const override { return contents.names; }
  std::map<std::string, std::string> extra_files() const override { return contents.extra_files; }
  Attributes* attributes() const override { return contents.attributes.get(); }
  Module::Stats stats() const override { return jit.stats(); }

  const Program& load(const ir::Function& definition);

  std::shared_ptr<Scope> scope;
  /// It gives expressions their names. It is empty unless the module came from Python source.
  std::optional<UserScript> script;
  ModuleContents contents;
  const Options options;
  Jit jit;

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

/// Bound arguments, for a size from each range.
struct ExampleCalls {
  std::vector<SizeRange> ranges;
  std::function<BoundArguments(ShapeRef sizes)> arguments_at;
};

struct CompiledFunction final : RuntimeAccess::FunctionImpl {
  CompiledFunction(const Module& owner, const ir::Function& source, const Program& own_program,
                   const ir::Function* differentiated = nullptr,
                   std::optional<GradientChoice> choice = {});

  void prepare(std::span<const Value> examples, const Keywords& keywords,
               const CallOptions& options) const override;
  void prepare(const std::vector<SizeRange>& sizes, const ArgumentsAt& arguments_at,
               const CallOptions& options) const override;
  Function with_gradients(const std::vector<std::string>& names,
                          const Value& output) const override;
  Function renewed() const override;

  /// Runs it on copies of what it could write to.
  void rehearse(Executor& runner, BoundArguments inputs, const CallOptions& options,
                CallMode mode) const;
  ExampleCalls calls_in(const std::vector<SizeRange>& sizes, const ArgumentsAt& arguments_at) const;
  /// Over the ranges that a `.pt2` declares. There may be none.
  ExampleCalls calls_like(const BoundArguments& examples) const;

  const ir::Function& definition;
  /// What the program was made from: the definition, with any gradients.
  const ir::Function& whole;
  /// Set if the program also gives gradients of the definition's result.
  std::optional<GradientChoice> gradients;
};

/// Each throws if the handle is empty, or is of a bundle.
CompiledModule& compiled(const Module& module);
const CompiledFunction& compiled(const Function& function);

}  // namespace taper
