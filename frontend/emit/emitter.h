// The state of one function while it is turned into IR, which the other files here share.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "builtins/matching.h"
#include "frontend/emit/exits.h"
#include "frontend/emit/variables.h"
#include "frontend/scope/module_scope.h"
#include "ir/builder.h"

namespace taper::frontend {

struct OpenLoop;

using Arguments = std::vector<CallArgument>;

struct Emitter {
  ModuleScope& scope;
  SyntaxTree& tree;
  /// Where in the file the code runs, which decides what the file's names mean to it.
  std::uint32_t position;

  /// Always at the end of the innermost open block.
  ir::Builder builder;
  Variables variables{};
  Exits exits{};
  /// False once every path to this point has left.
  bool is_reachable = true;

  /// Whether types are taken as they come, as in a decomposition: see `loose.h`.
  bool is_loose = false;
  /// The annotated return type. Where types are loose, a result need not have it.
  std::optional<ir::Type> result{};
  /// In a decomposition, emits what `return NotImplemented` gives.
  std::function<ir::Value*(Emitter&)> fall_back{};
  /// In `__init__`, the object, to which assignment adds attributes.
  ir::Value* new_object = nullptr;
  OpenLoop* loop = nullptr;
  /// The objects of the `with` statements around this point, outermost first. That of a grad mode
  /// is a bool: the mode to go back to.
  std::vector<ir::Value*> contexts{};
  Mode mode{};
  /// The nodes that have been brought into the mode of the innermost context around them.
  llvm::DenseSet<const ir::Node*> settled{};
  /// For each loop, the types that its variables have been found to need. Empty for one that has no
  /// single type.
  std::unordered_map<const Statement*, llvm::StringMap<std::optional<ir::Type>>> loop_types{};
  /// Copies of the file's lists, dicts and objects, to which a write would be lost.
  llvm::DenseSet<const ir::Value*> module_constants{};
  /// The ints that were written as dtypes. Only that tells `x.view(torch.int32)` from `x.view(3)`.
  llvm::DenseSet<const ir::Value*> dtypes{};

  /// The tensors that stand for a number on some path.
  llvm::DenseSet<const ir::Value*> maybe_numbers{};

  std::size_t steps = 0;

  Emitter(ModuleScope& scope, SyntaxTree& tree, ir::Graph& graph,
          std::uint32_t position = ModuleScope::end_of_file);

  const Environment& environment() const { return scope.environment(); }

  /// Throws a compile error at the builder's location.
  template <typename... Parts>
  [[noreturn]] void fail(fmt::format_string<Parts...> format, Parts&&... parts) const {
    fail_at(builder.location, format, std::forward<Parts>(parts)...);
  }

  ir::Value* constant(const Value& value) { return builder.constant(value); }

  /// Calls the overload of an operator that fits. Throws if none does, or if Taper cannot run it.
  ir::Value* call(std::string_view name, llvm::ArrayRef<CallArgument> arguments);
  ir::Value* apply(std::string_view name, llvm::ArrayRef<ir::Value*> operands);
  /// Null if no overload fits.
  ir::Value* try_apply(std::string_view name, llvm::ArrayRef<ir::Value*> operands);
  /// The node of the operator that has just been called.
  ir::Node& last_operator() const;

  /// As an argument is converted. Null if that cannot be done.
  ir::Value* try_convert(ir::Value* value, const ir::Type& type);
  /// Throws "`what` must be ..." instead.
  ir::Value* convert(ir::Value* value, const ir::Type& type, std::string_view what);

  /// The variable's value, with the type that it is known to have here.
  ir::Value* read(const Variable& variable);

  /// Throws if the value is one of `module_constants`.
  void check_writable(const ir::Value* value) const;

  /// Adds `copy` to `dtypes` if `source` is there.
  void inherit_dtype_mark(const ir::Value* source, const ir::Value* copy);

  /// Runs `body` with the builder at the end of `block`.
  void build_in(ir::Block& block, llvm::function_ref<void()> body);
  /// Also gives `body` a frame of variables, and returns it.
  Variables::Frame emit_in(ir::Block& block, llvm::function_ref<void()> body);

  /// Throws once the function has grown past a limit.
  void count_step();

  /// Ends the current path.
  void leave(ExitKind kind, llvm::ArrayRef<ir::Value*> values = {});
};

/// While it lives, new nodes and errors are at `span`. Counts as one level of nesting.
class At {
 public:
  At(Emitter& emitter, Span span);
  ~At();

  At(const At&) = delete;
  At& operator=(const At&) = delete;

 private:
  Location& location_;
  Span outer_;
  Nesting nesting_;
};

Arguments positional(llvm::ArrayRef<ir::Value*> values);

/// The end of a message about a value that could not be used: how to rule out None, if that may
/// help.
std::string_view advice_for(const ir::Type& type);

}  // namespace taper::frontend
