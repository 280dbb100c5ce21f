// Writes the graph that remains of partial evaluation, giving values nodes as they come to need
// them.
//
// A list or a dict is followed item by item until it *escapes*: until code that stays in the graph
// may keep it or write to it. It is then built in the block where it was made, and is a residual
// from there on.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "builtins/registry.h"
#include "core/size_algebra.h"
#include "ir/builder.h"
#include "trace/residual.h"

namespace taper {

class GraphWriter {
 public:
  /// Appends to the graph's body. With `has_examples`, constants go to its top.
  GraphWriter(ir::Graph& graph, const OperatorRegistry& operators, bool has_examples);

  /// Given to each new node.
  Location location;

  ir::Node& add(const ir::Operation& operation, llvm::ArrayRef<ir::Value*> inputs,
                llvm::ArrayRef<ir::Type> outputs);
  /// The overload that is named in full.
  ir::Node& add(std::string_view name, llvm::ArrayRef<ir::Value*> inputs);
  /// As `add` for a node with no effect, but gives an equal one if there is one.
  ir::Node& add_once(const ir::Operation& operation, llvm::ArrayRef<ir::Value*> inputs,
                     llvm::ArrayRef<ir::Type> outputs);

  /// `type` is what the user of the value sees it as. Any list or dict in it escapes.
  ir::Value* value_of(const Value& value, const ir::Type& type = {});
  /// For a user that only reads the list or the dict itself, which then need not escape.
  ir::Value* copy_of(const Value& value, const ir::Type& type);

  // What has an example follows from the graph's inputs alone, so its nodes and its guards go to
  // the top of the graph, wherever they are met.

  /// Runs `write` so that its nodes go there.
  void at_top(llvm::function_ref<void()> write);
  void add_guard(ir::Value* actual, const Value& wanted);
  /// A plan finds the value of a `number` in the graph, and that of a tensor's size by itself.
  void define_variable(Size variable, ir::Value* value, bool is_number);
  bool has_variable(Size variable) const { return sizes_.contains(variable.form()); }
  /// Adds the algebra's guards. Nothing may be written afterwards.
  void finish(SizeAlgebra* algebra);

  // Blocks.

  /// Runs `write` so that its nodes go to the end of the block, whose owner was the last node
  /// added. Returns whether something from outside the block escaped meanwhile.
  bool inside(ir::Block& block, llvm::function_ref<void()> write);
  /// Moves a finished block's nodes to the end of the current one.
  void take_nodes_of(ir::Block& block);
  /// Whether a value that was computed in a finished block means the same here.
  bool is_available(const Value& value) const;

  // Containers.

  /// Call for each list or dict as it is made.
  void note_new(const Value& container);
  /// The container stands for this value of the graph, and may be read but not written.
  void note_borrowed(const Value& container, ir::Value* value, bool is_constant);
  /// Whether a write to it now happens exactly once each time that it is made.
  bool can_follow_write(const Value& container) const;
  /// The residual that the value has become by escaping, or null.
  const Value* escaped(const Value& value) const;
  /// After a write to some container, which may be any of the caller's.
  void release_arguments();

 private:
  struct OpenBlock {
    ir::Block* block;
    bool is_disturbed = false;
  };
  struct Container {
    Value kept;  // So that no address is used twice.
    const ir::Block* home = nullptr;
    ir::Value* value = nullptr;
    Value residual{};
  };
  static constexpr std::size_t top = ~std::size_t{0};

  std::size_t level() const { return std::min(level_, open_.size() - 1); }
  ir::Builder builder();
  bool is_visible(const ir::Value* value) const;
  ir::Value* constant(const Value& value, const ir::Type& type);
  ir::Value* size(Size size);
  void add_size_guard(const SizeGuard& guard);
  ir::Value* construct(const Value& container, const ir::Type& type);
  ir::Value* escape(const Value& container, const ir::Type& type);
  void give_up(Container& container, std::size_t home);
  std::size_t home_level(const Value& container) const;

  const OperatorRegistry& operators_;
  bool has_examples_;
  ir::Block* prologue_;
  std::vector<OpenBlock> open_;
  // Where nodes go: into the prologue, or into an open block. Past the last, the innermost.
  bool is_at_top_ = false;
  std::size_t level_ = top;
  llvm::DenseMap<const ir::Block*, const ir::Block*> taken_blocks_;

  std::unordered_multimap<std::size_t, ir::Node*> pure_nodes_;
  llvm::DenseMap<const Polynomial*, ir::Value*> sizes_;
  llvm::DenseSet<const Polynomial*> numbers_;
  std::unordered_map<const void*, Container> containers_;
  std::vector<const void*> arguments_;
  bool has_escapes_ = false;
};

}  // namespace taper
