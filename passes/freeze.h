// Makes constants of the attributes of a module that none of its methods writes.
#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseSet.h>

#include "passes/pipeline.h"

namespace taper::passes {

/// What the `freeze` pass knows of a module: which of its parts are state.
class Freezer {
 public:
  /// `methods` are all the code that can reach `module`. Each takes it as its first input. Whatever
  /// is passed to a call counts as state, so inline them first. So do `variables`, which are
  /// attributes within the module.
  Freezer(llvm::ArrayRef<const ir::Graph*> methods, const Value& module,
          const llvm::DenseSet<const Value*>& variables, const Environment& environment);

  /// For one of the methods. Its first input ends up unused if it touches no state.
  void bind_constants(ir::Graph& method);

 private:
  /// A value of the graph that is known to name a part of the module, or a constant of the archive.
  struct KnownPart {
    ir::Value* value;
    Value part;

    ir::Type exact_type() const;
    void replace_by_constant() const;
  };

  void find_assignments(const ir::Graph& graph);
  void mark_as_state(const Value& part);
  bool is_state(const Value& part) const;
  void follow(const KnownPart& object, std::vector<KnownPart>& leaves);
  std::vector<KnownPart> known_parts(ir::Graph& method);
  void find_writes(ir::Graph& scratch);

  const Value& module_;
  const llvm::DenseSet<const Value*>& variables_;
  Options options_;
  /// The class and the name of each attribute that is assigned.
  std::set<std::pair<std::string, std::string>> assigned_;
  llvm::DenseSet<const ir::Function*> callees_;
  llvm::DenseSet<const void*> state_;
};

}  // namespace taper::passes
