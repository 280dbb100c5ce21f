// Reverse mode: what each tensor was computed from, and the walk back through that.
//
// There is one tape for two kinds of value. While a plan is made it holds residuals, and its walk
// writes primitives, which fuse with the forward ones. Between plans it holds real tensors.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "builtins/environment.h"
#include "trace/gradients/entry.h"

namespace taper {

class Tape {
 public:
  using Values = llvm::SmallVector<Value, 6>;
  using Run = llvm::function_ref<Values(llvm::ArrayRef<Value>)>;

  explicit Tape(const Environment& environment) : environment_(environment) {}
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  virtual ~Tape() = default;

  /// Applies the operator by way of `run`, and records what its results depend on.
  Values apply(const Operator& op, const Location& location, llvm::ArrayRef<Value> arguments,
               Run run);
  /// Does the work of a host operator that `UsesTape`. Its arguments hold no unknown number.
  Value answer(const ir::Node& node, llvm::ArrayRef<Value> arguments);

  bool requires_gradient(const Value& tensor) { return static_cast<bool>(edge_of(tensor)); }
  /// Whether anything has been recorded, or the mode has changed.
  bool is_used() const { return entry_count_ > 0 || !is_enabled_; }

 protected:
  friend class RuleEntry;

  /// Runs a script function, with new tensors on the device of its first.
  virtual Value call(const ir::Function& function, llvm::ArrayRef<Value> arguments) = 0;
  /// Another handle to the same elements, with no history.
  virtual Value alias(const Value& tensor) const = 0;
  /// Moves aliases to copies of their elements.
  virtual void preserve(llvm::ArrayRef<Value> saved) = 0;
  /// Whether any of the gradients was computed from the elements of any of the tensors. It may
  /// answer no if it cannot tell.
  virtual bool depends_on(llvm::ArrayRef<Value> /*gradients*/, llvm::ArrayRef<Value> /*tensors*/,
                          llvm::ArrayRef<Value> /*given*/) const {
    return false;
  }
  /// Told of each operator that it applies, and of each use of the tape.
  virtual void observe(const Operator& /*op*/, llvm::ArrayRef<Value> /*arguments*/) {}

  // Tensors and their memory, in variables.cpp.
  Variable* find(const Value& tensor) const;
  const std::shared_ptr<Variable>& variable_of(const Value& tensor);
  Edge edge_of(const Value& tensor);
  /// Makes the tensor no view of any other, with this history.
  void start_history(const Value& tensor, Edge edge);
  void add_view(const Value& view, const Value& source, bool is_cut);
  /// Gives a tensor that has been written to, and all that share its memory, a new history.
  void rewrite_history(const Value& tensor, Edge edge);
  /// For a tensor that has become a view of the same elements as the source.
  void take_history(const Value& tensor, const Value& source);
  void retain_gradient(const Value& tensor);
  void check_writable(const Value& tensor, bool is_tracked);
  /// An alias that a later write to its memory will not change.
  Value save(const Value& tensor);
  /// Call before any write.
  void protect_saved(const Value& target);
  Edge add_leaf();
  template <typename Entry>
  std::shared_ptr<Entry> add(std::shared_ptr<Entry> entry) {
    entry->order = ++entry_count_;
    return entry;
  }
  /// Drops what is kept for tensors that are gone, in constant time on average.
  void sweep();

  // The walk, in backward.cpp.
  /// A gradient for each target, or None if no root depends on it.
  std::vector<Value> walk(llvm::ArrayRef<Edge> roots, llvm::ArrayRef<Value> seeds,
                          llvm::ArrayRef<Edge> targets, const Walk& how);
  /// The name is a literal, and one within the script module `taper`.
  Value call_script(std::string_view name, llvm::ArrayRef<Value> arguments);
  const ir::Function& script(std::string_view name);
  /// Called when a walk would go on into history that this tape does not have.
  virtual void reach_earlier() {}
  bool is_between_operators() const { return scope_ == nullptr; }

  const Environment& environment_;
  bool is_enabled_ = true;
  /// Whether entries keep what their derivatives need.
  bool saves_ = true;
  std::vector<Edge> leaves_;          // Those made since it was last cleared.
  std::vector<std::uint64_t> spent_;  // The orders of the entries that have become so.

 private:
  class Scope;
  struct Known {
    std::weak_ptr<void> tensor;
    std::shared_ptr<Variable> variable;
  };

  // In operators.cpp.
  Values apply_view(llvm::ArrayRef<Value> arguments, Run run);
  Values apply_detached(llvm::ArrayRef<Value> arguments, Run run);
  Values apply_by_rule(const Operator& op, llvm::ArrayRef<Value> arguments, Run run);
  Values apply_by_parts(const Operator& op, llvm::ArrayRef<Value> arguments, Run run);
  void link_to_arguments(llvm::ArrayRef<Value> results, llvm::ArrayRef<Edge> edges,
                         std::uint64_t first);
  std::vector<Edge> edges_in(llvm::ArrayRef<Value> values);
  Edge add_window(std::string_view rule, const Variable& view, std::vector<Edge> inputs);

  // In queries.cpp.
  void set_requires_gradient(const Value& tensor, bool is_required);
  Value gradients(llvm::ArrayRef<Value> arguments);
  void backward(llvm::ArrayRef<Value> arguments);
  void add_to_context(std::int64_t context, const Value& leaf, const Value& gradient);

  // In backward.cpp.
  /// What the roots depend on, oldest first.
  static std::vector<TapeEntry*> entries_behind(llvm::ArrayRef<Edge> roots,
                                                std::uint64_t lowest_order);
  Value accumulate(const Value& total, const Value& gradient);
  void link_to_roots(llvm::MutableArrayRef<Value> gradients, llvm::ArrayRef<Edge> roots);

  std::unordered_map<const void*, Known> variables_;
  std::unordered_map<const void*, std::vector<std::weak_ptr<void>>> saved_;  // By memory.
  std::size_t additions_ = 0;                                                // Since a sweep.
  std::size_t kept_ = 0;                                                     // By it.
  std::map<std::string_view, const ir::Function*> scripts_;
  std::map<std::int64_t, Value> contexts_;

  std::uint64_t entry_count_ = 0;
  Scope* scope_ = nullptr;
};

/// What the tape records while one of the user's operators, or one derivative, is applied.
class Tape::Scope {
 public:
  /// A derivative has no operator.
  explicit Scope(Tape& tape, const Operator* op = nullptr, Location place = {});
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { tape_.scope_ = outer_; }

  /// Whether the operator is the one that the user wrote, or the primitive of that name.
  bool is_users(const Operator& op) const;
  void add(const std::shared_ptr<RuleEntry>& entry, bool selects);

  const Location location;

 private:
  Tape& tape_;
  Scope* outer_;
  const Operator* op_;
  std::vector<std::weak_ptr<RuleEntry>> unguarded_;
};

}  // namespace taper
