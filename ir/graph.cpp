#include "ir/graph.h"

#include <array>
#include <cassert>
#include <iterator>

namespace taper::ir {

std::string_view name_of(NodeKind kind) {
  constexpr auto names = std::to_array<std::string_view>({
      "",
      "prim::Constant",
      "prim::CallFunction",
      "prim::If",
      "prim::Loop",
      "prim::FusionGroup",
      "prim::Return",
      "prim::ListConstruct",
      "prim::ListUnpack",
      "prim::TupleConstruct",
      "prim::TupleUnpack",
      "prim::TupleIndex",
      "prim::DictConstruct",
      "prim::CreateObject",
      "prim::GetAttr",
      "prim::SetAttr",
      "prim::isinstance",
      "prim::unchecked_cast",
      "prim::Uninitialized",
      "prim::tolist",
  });
  return names[static_cast<std::size_t>(kind)];
}

Block* Value::block() const {
  return node_ != nullptr ? node_->parent() : block_;
}

void Value::replace_all_uses_with(Value* other) {
  while (other != this && !uses_.empty()) {
    const Use use = uses_.back();
    use.user->set_input(use.index, other);
  }
}

std::string_view Node::name() const {
  return kind == NodeKind::Operator ? schema->name : name_of(kind);
}

void Node::link_input(std::size_t index) {
  auto& uses = inputs_[index]->uses_;
  use_positions_[index] = static_cast<std::uint32_t>(uses.size());
  uses.push_back({this, static_cast<std::uint32_t>(index)});
}

// Takes constant time, since a pooled constant may have a use in every node of the graph.
void Node::unlink_input(std::size_t index) {
  auto& uses = inputs_[index]->uses_;
  const Use last = uses.back();
  const std::uint32_t position = use_positions_[index];
  uses[position] = last;
  last.user->use_positions_[last.index] = position;
  uses.pop_back();
}

void Node::add_input(Value* value) {
  inputs_.push_back(value);
  use_positions_.push_back(0);
  link_input(inputs_.size() - 1);
}

void Node::set_input(std::size_t index, Value* value) {
  unlink_input(index);
  inputs_[index] = value;
  link_input(index);
}

void Node::remove_input(std::size_t index) {
  for (; index + 1 < inputs_.size(); ++index) {
    set_input(index, inputs_[index + 1]);
  }
  unlink_input(index);
  inputs_.pop_back();
  use_positions_.pop_back();
}

void Node::remove_inputs_from(std::size_t index) {
  while (inputs_.size() > index) {
    remove_input(inputs_.size() - 1);
  }
}

Value* Node::add_output(Type type) {
  return outputs_.emplace_back(graph_->create_value(std::move(type), this, nullptr));
}

void Node::remove_output(std::size_t index) {
  assert(outputs_[index]->uses().empty());
  outputs_.erase(outputs_.begin() + index);
}

Block& Node::add_block() {
  return *blocks_.emplace_back(&graph_->blocks_.emplace_back(*graph_, this));
}

void Node::move_before(Node& position) {
  if (parent_ != nullptr) {
    parent_->nodes_.remove(*this);
  }
  parent_ = position.parent_;
  parent_->nodes_.insert(
      &position == parent_->return_node_ ? parent_->end() : position.getIterator(), *this);
}

void Node::erase() {
  for (Block* inner : blocks_) {
    inner->return_node().erase();
    while (!inner->empty()) {
      inner->nodes_.back().erase();
    }
  }
  remove_inputs_from(0);
  if (parent_ != nullptr && this != parent_->return_node_) {
    parent_->nodes_.remove(*this);
    parent_ = nullptr;
  }
}

Block::Block(Graph& graph, Node* owner)
    : owner_(owner), return_node_(&graph.create_node({NodeKind::Return})) {
  return_node_->parent_ = this;
}

Value* Block::add_input(Type type) {
  return inputs_.emplace_back(graph().create_value(std::move(type), nullptr, this));
}

void Block::remove_input(std::size_t index) {
  assert(inputs_[index]->uses().empty());
  inputs_.erase(inputs_.begin() + index);
}

Node& Graph::create_node(Operation operation, Location location) {
  return nodes_.emplace_back(*this, std::move(operation), std::move(location));
}

Value* Graph::create_value(Type type, Node* node, Block* block) {
  const auto id = static_cast<std::uint32_t>(values_.size());
  return &values_.emplace_back(id, std::move(type), node, block);
}

Node& first_node(Block& block) {
  return block.empty() ? block.return_node() : *block.begin();
}

Node& next_node(Node& node) {
  Block& block = *node.parent();
  const auto next = std::next(node.getIterator());
  return next == block.end() ? block.return_node() : *next;
}

const taper::Value* constant_of(const Value* value) {
  const Node* node = value->node();
  return node != nullptr && node->kind == NodeKind::Constant ? &node->constant : nullptr;
}

}  // namespace taper::ir
