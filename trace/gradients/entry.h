// The parts of a tape: entries, the edges between them, and what it knows of a tensor.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <llvm/ADT/SmallVector.h>

#include "core/value.h"

namespace taper {

class RuleEntry;
class Tape;
class TapeEntry;

/// One output of an entry. Empty for a tensor that requires no gradient.
struct Edge {
  std::shared_ptr<TapeEntry> entry{};
  std::uint32_t output = 0;

  explicit operator bool() const { return entry != nullptr; }
  bool operator==(const Edge&) const = default;
};

/// What a tape knows of one tensor.
struct Variable {
  Edge edge{};
  /// The tensor's layout and place, with no elements.
  Value outline{};

  /// For a view, the tensor that owns its memory. A write to any view gives that a new history
  /// and a new version, and the others then follow.
  std::shared_ptr<Variable> base{};
  std::uint32_t version = 0;
  bool views_leaf = false;
  bool is_cut = false;  ///< A view that was made with gradients off.

  bool retains = false;
  Value gradient{};  ///< `.grad`.

  bool is_leaf() const;
};

/// A gradient on its way is None until the walk reaches it. It may then be this, for zeros.
inline Value zero_gradient() {
  return false;
}
inline bool is_zero_gradient(const Value& gradient) {
  return gradient.kind() == Value::Kind::Bool;
}

struct Walk {
  bool keeps_graph = false;
  bool creates_graph = false;
};

/// What a walk asks of one entry.
struct Pull {
  Walk how;
  /// By output. An entry whose outputs depend on each other completes those that are wanted.
  std::vector<Value> gradients;
  std::vector<bool> wanted;
  /// By input.
  std::vector<bool> needs;
};

class TapeEntry : public std::enable_shared_from_this<TapeEntry> {
 public:
  enum class Kind : std::uint8_t {
    Computed,
    Leaf,
    Earlier,  ///< Of an argument of a plan, whose history the plan cannot see.
  };
  struct Output {
    /// The tensor whose `.grad` a `backward` adds to.
    std::weak_ptr<Variable> keeper{};
    std::weak_ptr<void> tensor{};
    /// If set, gradients go there instead: this output only repeats that one.
    Edge original{};
  };

  TapeEntry(Kind own_kind, std::size_t output_count) : kind(own_kind), outputs(output_count) {}
  TapeEntry(const TapeEntry&) = delete;
  TapeEntry& operator=(const TapeEntry&) = delete;
  virtual ~TapeEntry();

  /// A gradient for each input that is needed.
  virtual std::vector<Value> pull(Pull& /*request*/) { return {}; }

  Kind kind;
  /// An entry depends only on those with a lower one.
  std::uint64_t order = 0;
  std::vector<Edge> inputs;
  /// What it depends on with a derivative of zero.
  std::vector<Edge> links;
  llvm::SmallVector<Output, 1> outputs;
};

inline bool Variable::is_leaf() const {
  return edge && edge.entry->kind == TapeEntry::Kind::Leaf;
}

}  // namespace taper
