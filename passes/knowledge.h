// What is known of a graph's values at one point of a forward walk over it.
#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>

#include <llvm/ADT/DenseSet.h>

#include "ir/graph.h"

namespace taper::passes {

/// Nothing longer is followed or folded, which bounds the cost of evaluating a node.
inline constexpr std::size_t max_known_length = 512;

/// Whether the value is None, a number, a device or a string: nothing can write to it.
inline bool is_simple(const Value& value) {
  return value.kind() <= Value::Kind::String;
}

/// An opaque item that stands for a value of the graph, and the way back. `referent_of` gives null
/// for any other item.
Value reference_to(ir::Value* value);
ir::Value* referent_of(const Value& item);

/// Follows the items of tuples, of dict displays until they are written, and of lists for as long
/// as every write to them is in plain sight.
/// A tensor's type gives its facts where it is defined; they hold until a layout changes in place.
class Knowledge {
 public:
  /// The value, if it is a constant or the condition of an enclosing branch. Otherwise null.
  const Value* constant(const ir::Value* value) const;

  /// The constant if it is an immutable one, and otherwise a reference.
  Value item(ir::Value* value) const;

  /// A list, a tuple or a dict of items, or null. Writing to a list here follows a write to it.
  const Value* contents(const ir::Value* value) const;

  /// The whole value, with a placeholder for each tensor.
  std::optional<Value> concrete(const ir::Value* value) const;

  /// The value's type, with only the tensor facts that still hold.
  ir::Type type(const ir::Value* value) const;

  /// Whether the list has been written to since it was made.
  bool is_written(const ir::Value* list) const { return written_lists_.contains(list); }
  void note_write(const ir::Value* list) { written_lists_.insert(list); }

  /// Each must be called as the walk passes the definition.
  void define(llvm::ArrayRef<ir::Value*> values);
  void define_container(const ir::Node& construct);

  /// For the length of a branch.
  void assume(const ir::Value* condition, bool outcome) { assumptions_[condition] = outcome; }
  void retract(const ir::Value* condition) { assumptions_.erase(condition); }

  /// Forgets what the node, which has not been evaluated, may change or give another name to.
  void pass_over(const ir::Node& node);

  /// Forgets the lists and dicts in the value, since they are about to have another name.
  void release(const ir::Value* value);
  void release_all() { containers_.clear(); }

 private:
  void release_items(const Value& container);
  std::optional<Value> concrete(const ir::Value* value, std::size_t& budget) const;

  std::unordered_map<const ir::Value*, Value> assumptions_;
  std::unordered_map<const ir::Value*, Value> containers_;  // Lists and dicts.
  std::unordered_map<const ir::Value*, Value> tuples_;
  llvm::DenseSet<const ir::Value*> written_lists_;
  llvm::DenseSet<const ir::Value*> released_tuples_;
  llvm::DenseSet<const ir::Value*> current_tensors_;
};

/// Whether the node only looks at the items of a list or a dict that is its input: it neither
/// writes to it, nor keeps it, nor could tell it from a copy.
bool only_reads_container(const ir::Node& node, std::size_t index);

}  // namespace taper::passes
