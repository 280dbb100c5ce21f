// Which values may name the same memory, and what the graph does to that memory.
#pragma once

#include <cstdint>
#include <vector>

#include <llvm/ADT/IntEqClasses.h>

#include "ir/graph.h"

namespace taper::passes {

/// Values that may share anything fall into one class, as do a container and its contents, and all
/// the graph's inputs. The answers ignore order: they are about the whole run of the graph.
class AliasAnalysis {
 public:
  explicit AliasAnalysis(const ir::Graph& graph);

  /// Whether anything that the value holds may be written to.
  bool may_change(const ir::Value* value) const;

  /// As `may_change`, but a write to a tensor's elements does not count.
  bool may_change_metadata(const ir::Value* value) const;

  /// Whether the caller, or an operator such as `is`, may tell the value from an equal copy.
  bool is_exposed(const ir::Value* value) const;

  /// Whether it may be viewed as wider elements, which an equal tensor may start in the middle of.
  bool needs_its_offset(const ir::Value* value) const;

  bool may_share(const ir::Value* left, const ir::Value* right) const {
    return classes_[left->id()] == classes_[right->id()];
  }

 private:
  void visit(const ir::Node& node);
  void visit_operation(const ir::Node& node);
  void link(llvm::ArrayRef<const ir::Value*> values);
  void mark(const ir::Value* value, std::uint8_t marks);
  std::uint8_t marks_of(const ir::Value* value) const;

  llvm::IntEqClasses classes_;
  std::vector<std::uint8_t> marks_;  // Of each value at first, and of each class in the end.
};

}  // namespace taper::passes
