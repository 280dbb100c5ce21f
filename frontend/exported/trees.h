// How an exported program's flat inputs and outputs nest in tuples, lists and dicts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <llvm/ADT/ArrayRef.h>

#include "frontend/exported/code.h"
#include "frontend/exported/json.h"
#include "taper/value.h"

namespace taper::frontend {

/// A class whose parts have names, such as a dataclass, is a dict here.
struct Tree {
  enum class Kind : std::uint8_t { Leaf, Tuple, List, Dict };

  Kind kind = Kind::Leaf;
  std::vector<Tree> children{};
  /// A dict's keys, or a named tuple's fields.
  std::vector<Value> keys{};

  /// As the user knows it: `seen['speed']`.
  std::string label{};
  /// These are given for the leaves.
  std::string annotation{};
  std::string expression{};

  /// In the flat order.
  std::vector<Tree*> leaves();

  /// What the keys, the fields or the indices lead to. Null if there is nothing.
  const Tree* find(llvm::ArrayRef<Value> path) const;
};

/// From an `in_spec` or an `out_spec`. `named_tuples` has the fields of each by its name.
Tree read_tree(const Json& spec, const std::optional<Json>& named_tuples);

/// Labels all of it, and gives each container an annotation.
void describe_tree(Tree& tree, const std::string& label);

/// Writes the statements that take `whole` apart into the leaves' expressions, which are variables.
void write_unpacking(const Tree& tree, const std::string& whole, Code& code);

/// The display that puts the leaves' expressions together.
std::string spell_tree(const Tree& tree);

}  // namespace taper::frontend
