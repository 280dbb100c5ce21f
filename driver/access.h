// How the tools and the tests see inside the modules that are compiled here.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "builtins/environment.h"
#include "core/source.h"
#include "passes/pipeline.h"
#include "runtime/access.h"
#include "taper/library.h"

namespace taper {

struct ModuleContents;
class Planner;

/// The source of an archive or a bundle has no text, and its name is the file's path.
enum class SourceFormat : std::uint8_t { Python, IR, Archive, Bundle };

/// A reference that comes from a module is valid for as long as the module lives. Each throws for a
/// module that runs a bundle.
struct Driver {
  /// The library as it stands now. Later registrations do not change the result.
  static std::shared_ptr<const Environment> environment(const Library& library);

  /// As `Library::compile`, for a source that has a name. An archive is read from `bytes`, if
  /// given. `configure` sets up the passes, for loading and for calls.
  static Module module(const Library& library, const std::shared_ptr<const Source>& source,
                       SourceFormat format, const Options& options = {},
                       std::optional<std::span<const std::byte>> bytes = std::nullopt,
                       llvm::function_ref<void(passes::Options&)> configure = {});

  /// The library's environment, with what the module's own decorators register.
  static const Environment& environment(const Module& module);

  /// What `Module::function` would compile, before any pass has run.
  static const ir::Function& definition(const Module& module,
                                        std::optional<std::string_view> name = std::nullopt);

  /// What that function takes before its arguments, or null.
  static const Value* state_for(const Module& module, const ir::Function& definition);

  /// As `Module::function`, for any function in the module's environment.
  static Function compile(const Module& module, const ir::Function& definition);

  /// Compiles an expression of the given type, in the scope of the module and of the sizes. The
  /// result runs it, for a value of each size.
  using Expression = std::function<Value(llvm::ArrayRef<std::int64_t>, const CallOptions&)>;
  static Expression expression(const Module& module, const std::shared_ptr<const Source>& text,
                               const ir::Type& type, llvm::ArrayRef<SizeRange> sizes = {});

  /// Where the operator's decomposition comes from: `file:line`, or a phrase such as `the in-place
  /// form of aten::add.Tensor`. Empty if it has none.
  static std::string provenance(const Module& module, const Operator& op);

  static const ModuleContents& contents(const Module& module);
  static const passes::Options& pass_options(const Module& module);

  static Planner& planner(const Module& module);

  /// As `Library::register_decompositions`, for a source that has a name.
  static Registration register_decompositions(Library& library,
                                              const std::shared_ptr<const Source>& source);
};

}  // namespace taper
