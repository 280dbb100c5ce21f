// The SSA graph: blocks of nodes, whose values know their uses.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/simple_ilist.h>

#include "core/source.h"
#include "ir/schema.h"
#include "ir/type.h"

namespace taper::ir {

class Block;
class Function;
class Graph;
class Node;

enum class NodeKind : std::uint8_t {
  Operator,     ///< Applies `schema`, with one input for each parameter.
  Constant,     ///< Gives `constant`. A list, a dict or a tensor there is never written to.
  Call,         ///< Calls `callee`, with one input for each parameter and one output.
  If,           ///< (condition): runs the first block or the second, and gives its outputs.
  Loop,         ///< (limit, condition, carried...); the body maps (index, carried...) to
                ///< (condition, carried...).
  FusionGroup,  ///< Runs its one block, whose tensor operators are planned together.
  Return,       ///< Holds a block's outputs.

  ListConstruct,
  ListUnpack,
  TupleConstruct,
  TupleUnpack,
  TupleIndex,     ///< (tuple, index).
  DictConstruct,  ///< (key, value, key, value, ...).
  CreateObject,   ///< An object of the output's class, with no attributes yet.
  GetAttr,        ///< (object): gives its `attribute`.
  SetAttr,        ///< (object, value): sets its `attribute`.
  IsInstance,     ///< (value): whether it has one of `types`.
  Cast,           ///< (value): the same value, known to have the output's type.
  Uninitialized,  ///< A value that no path reads.
  ToList,         ///< (tensor, rank, element code): its elements as the output's nested list.
};

/// The position of each is its element code in `ToList`.
inline constexpr std::array to_list_kinds = {TypeKind::Int, TypeKind::Float, TypeKind::Bool,
                                             TypeKind::Complex};

/// `prim::If` and the like. Empty for `Operator`.
std::string_view name_of(NodeKind kind);

struct Use {
  Node* user;
  std::uint32_t index;

  bool operator==(const Use&) const = default;
};

/// The output of a node, or the input of a block.
class Value {
 public:
  Type type;
  std::string name{};  ///< A hint for the printer; need not be unique.
  /// In a graph that has just been specialised, an int in terms of the sizes that vary.
  std::optional<Size> size{};

  Value(std::uint32_t id, Type type, Node* node, Block* block)
      : type(std::move(type)), id_(id), node_(node), block_(block) {}

  /// Below `Graph::value_count()`, and unique in the graph.
  std::uint32_t id() const { return id_; }

  /// Null for a block's input.
  Node* node() const { return node_; }

  /// The block that defines the value.
  Block* block() const;

  /// In no particular order.
  llvm::ArrayRef<Use> uses() const { return uses_; }
  void replace_all_uses_with(Value* other);

 private:
  friend class Node;

  std::uint32_t id_;
  Node* node_;
  Block* block_;
  llvm::SmallVector<Use, 2> uses_;
};

/// What a node does. Each kind reads only the fields that its comment names.
struct Operation {
  NodeKind kind;
  const Schema* schema = nullptr;
  const Function* callee = nullptr;
  taper::Value constant{};
  std::string attribute{};
  std::vector<Type> types{};
};

class Node : public Operation, public llvm::ilist_node<Node> {
 public:
  Location location;

  Node(Graph& graph, Operation operation, Location location)
      : Operation(std::move(operation)), location(std::move(location)), graph_(&graph) {}

  /// `aten::add` or `prim::If`.
  std::string_view name() const;

  Graph& graph() const { return *graph_; }

  /// Null until the node is inserted, and after it is erased.
  Block* parent() const { return parent_; }

  llvm::ArrayRef<Value*> inputs() const { return inputs_; }
  Value* input(std::size_t index) const { return inputs_[index]; }
  void add_input(Value* value);
  void set_input(std::size_t index, Value* value);
  void remove_input(std::size_t index);
  void remove_inputs_from(std::size_t index);

  llvm::ArrayRef<Value*> outputs() const { return outputs_; }
  Value* output(std::size_t index = 0) const { return outputs_[index]; }
  Value* add_output(Type type);
  /// The output must be unused.
  void remove_output(std::size_t index);

  llvm::ArrayRef<Block*> blocks() const { return blocks_; }
  Block& block(std::size_t index = 0) const { return *blocks_[index]; }
  Block& add_block();

  /// Inserts or moves the node before `position`, which may be a block's return node.
  void move_before(Node& position);

  /// Removes the node and its blocks, whose values must be unused elsewhere. Pointers to them stay
  /// valid for as long as the graph does.
  void erase();

 private:
  friend class Block;
  friend class Value;

  void link_input(std::size_t index);
  void unlink_input(std::size_t index);

  Graph* graph_;
  Block* parent_ = nullptr;
  llvm::SmallVector<Value*, 3> inputs_;
  llvm::SmallVector<std::uint32_t, 3> use_positions_;  // Of each input, in that value's uses.
  llvm::SmallVector<Value*, 1> outputs_;
  llvm::SmallVector<Block*, 0> blocks_;
};

/// A sequence of nodes. They may use any value defined earlier in an enclosing block.
class Block {
 public:
  Block(Graph& graph, Node* owner);

  Graph& graph() const { return return_node_->graph(); }

  /// Null for the graph's own block.
  Node* owner() const { return owner_; }

  /// The nodes, without the return node. To erase while iterating, use
  /// `llvm::make_early_inc_range`.
  auto begin() { return nodes_.begin(); }
  auto end() { return nodes_.end(); }
  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }
  bool empty() const { return nodes_.empty(); }

  llvm::ArrayRef<Value*> inputs() const { return inputs_; }
  Value* input(std::size_t index) const { return inputs_[index]; }
  Value* add_input(Type type);
  /// The input must be unused.
  void remove_input(std::size_t index);

  /// The outputs are the inputs of this node.
  Node& return_node() const { return *return_node_; }
  llvm::ArrayRef<Value*> outputs() const { return return_node_->inputs(); }
  Value* output(std::size_t index = 0) const { return return_node_->input(index); }
  void add_output(Value* value) { return_node_->add_input(value); }

 private:
  friend class Node;

  Node* owner_;
  Node* return_node_;
  llvm::SmallVector<Value*, 2> inputs_;
  llvm::simple_ilist<Node> nodes_;
};

/// Owns its blocks, nodes and values. Its body has one output.
class Graph {
 public:
  Graph() { blocks_.emplace_back(*this, nullptr); }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Block& body() { return blocks_.front(); }
  const Block& body() const { return blocks_.front(); }

  std::size_t value_count() const { return values_.size(); }

  /// A node that is in no block yet.
  Node& create_node(Operation operation, Location location = {});

 private:
  friend class Block;
  friend class Node;

  Value* create_value(Type type, Node* node, Block* block);

  std::deque<Value> values_;
  std::deque<Node> nodes_;
  std::deque<Block> blocks_;
};

/// Both give the block's return node when there is no other.
Node& first_node(Block& block);
Node& next_node(Node& node);

/// The constant that `value` is, or null.
const taper::Value* constant_of(const Value* value);

/// Calls `visit(node)` on each node in the block, and on those in its blocks after it.
template <typename BlockType, typename Visitor>
void walk(BlockType& block, Visitor&& visit) {
  for (auto& node : block) {
    visit(node);
    for (BlockType* inner : node.blocks()) {
      walk(*inner, visit);
    }
  }
}

}  // namespace taper::ir
