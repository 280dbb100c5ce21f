// Gives the values of a specialised graph that are not computed by launches their places in a host
// program.
#pragma once

#include <vector>

#include "ir/graph.h"
#include "planner/host_program.h"
#include "planner/size_program.h"
#include "trace/assumptions.h"

namespace taper {

class HostSlots {
 public:
  /// Writes the instructions that the graph's guards, numbers and results need, and tells `sizes`
  /// where its variables come from. A size by itself needs no instruction.
  HostSlots(const ir::Graph& graph, const Assumptions& assumptions, HostProgram& program,
            SizeProgramBuilder& sizes);

  Slot add() { return program_.slot_count++; }
  /// For a constant, an argument or a part of one, or a number that something needs.
  Slot of(const ir::Value* value);
  /// What an argument or a part of one is in the call being planned. Null for any other value.
  const Value* example(const ir::Value* value) const { return examples_[value->id()]; }

 private:
  std::vector<bool> find_needed(const ir::Graph& graph,
                                llvm::ArrayRef<const ir::Value*> variables) const;
  void add_instruction(const ir::Node& node);

  HostProgram& program_;
  std::vector<Slot> slots_;
  std::vector<const Value*> examples_;
};

}  // namespace taper
