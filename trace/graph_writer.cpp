#include "trace/graph_writer.h"

#include <algorithm>
#include <utility>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/SaveAndRestore.h>

#include "core/container.h"
#include "core/dict.h"
#include "core/same_constant.h"
#include "core/stack.h"
#include "ir/overloads.h"

namespace taper {
namespace {

// The type that the container is built as, given the one that its user sees.
ir::Type container_type(const Value& container, const ir::Type& seen) {
  const ir::TypeKind kind = container.kind() == Value::Kind::List    ? ir::TypeKind::List
                            : container.kind() == Value::Kind::Tuple ? ir::TypeKind::Tuple
                                                                     : ir::TypeKind::Dict;
  const ir::Type* member = ir::member_of_kind(seen, kind);
  const bool fits = member != nullptr && (kind != ir::TypeKind::Tuple ||
                                          member->elements().size() == items_of(container).size());
  if (fits) {
    return ir::without_facts(*member);
  }
  if (kind == ir::TypeKind::Dict) {
    return ir::Type::dict({}, {});
  }
  return kind == ir::TypeKind::List
             ? ir::Type::list({})
             : ir::Type::tuple(std::vector<ir::Type>(items_of(container).size()));
}

// It only keeps arithmetic from overflowing, and a graph that is run checks its sizes anyway.
bool is_mere_limit(const SizeGuard& guard) {
  const Polynomial& form = *guard.any.front().form();
  return guard.kind == SizeGuard::Kind::AtLeastZero && form.terms.back().atoms.empty() &&
         form.terms.back().coefficient >= SizeAlgebra::max_variable;
}

}  // namespace

GraphWriter::GraphWriter(ir::Graph& graph, const OperatorRegistry& operators, bool has_examples)
    : operators_(operators),
      has_examples_(has_examples),
      prologue_(&ir::Builder(graph.body()).insert({ir::NodeKind::FusionGroup}, {}, {}).add_block()),
      open_{{&graph.body()}} {}

ir::Builder GraphWriter::builder() {
  ir::Builder result = is_at_top_ ? ir::Builder(*prologue_)
                       : level() + 1 == open_.size()
                           ? ir::Builder(*open_.back().block)
                           : ir::Builder(*open_[level() + 1].block->owner());
  result.location = location;
  return result;
}

bool GraphWriter::is_visible(const ir::Value* value) const {
  const ir::Block* block = value->block();
  return block == prologue_ || value->node() == nullptr ||
         (!is_at_top_ && llvm::any_of(llvm::ArrayRef(open_).take_front(level() + 1),
                                      [&](const OpenBlock& open) { return open.block == block; }));
}

ir::Node& GraphWriter::add(const ir::Operation& operation, llvm::ArrayRef<ir::Value*> inputs,
                           llvm::ArrayRef<ir::Type> outputs) {
  return builder().insert(operation, inputs, outputs);
}

ir::Node& GraphWriter::add(std::string_view name, llvm::ArrayRef<ir::Value*> inputs) {
  const Operator& op = *operators_.find(name);
  llvm::SmallVector<ir::Type, 2> types;
  std::ranges::transform(op.results, std::back_inserter(types), &ir::Parameter::type);
  return types.empty() ? add({ir::NodeKind::Operator, &op}, inputs, {})
                       : add_once({ir::NodeKind::Operator, &op}, inputs, types);
}

ir::Node& GraphWriter::add_once(const ir::Operation& operation, llvm::ArrayRef<ir::Value*> inputs,
                                llvm::ArrayRef<ir::Type> outputs) {
  const std::size_t hash = llvm::hash_combine(operation.kind, operation.schema,
                                              hash_constant(operation.constant), inputs);
  for (auto [entry, end] = pure_nodes_.equal_range(hash); entry != end;) {
    ir::Node& node = *entry->second;
    if (node.kind != operation.kind || node.schema != operation.schema ||
        !is_same_constant(node.constant, operation.constant) || node.types != operation.types ||
        !std::ranges::equal(node.outputs(), outputs, {}, &ir::Value::type)) {
      ++entry;
    } else if (node.inputs() == inputs && is_visible(node.output())) {
      return node;
    } else {
      entry = pure_nodes_.erase(entry);  // Or a constant in each of many blocks would pile up.
    }
  }
  return *pure_nodes_.emplace(hash, &add(operation, inputs, outputs))->second;
}

ir::Value* GraphWriter::constant(const Value& value, const ir::Type& type) {
  const llvm::SaveAndRestore place(is_at_top_, is_at_top_ || has_examples_);
  return add_once({.kind = ir::NodeKind::Constant, .constant = value}, {}, type).output();
}

ir::Value* GraphWriter::value_of(const Value& value, const ir::Type& type) {
  if (const Residual* residual = residual_of(value)) {
    if (residual->known) {
      return value_of(*residual->known);
    }
    return residual->size ? size(residual->size->simplified()) : residual->value;
  }
  if (value.kind() == Value::Kind::Tensor) {
    return constant(value, ir::Type::tensor(ir::facts_of(value.to_tensor())));
  }
  if (is_simple(value) || value.kind() == Value::Kind::Object) {
    return constant(value, ir::type_of(value));
  }
  return escape(value, type);
}

ir::Value* GraphWriter::copy_of(const Value& value, const ir::Type& type) {
  if (value.kind() != Value::Kind::List && value.kind() != Value::Kind::Dict) {
    return value_of(value, type);
  }
  if (const auto found = containers_.find(identity_of(value));
      found != containers_.end() && found->second.value != nullptr) {
    return found->second.value;
  }
  const ir::Type own = container_type(value, type);
  const ir::TypeKind element = own.element().kind();
  const bool is_constant = own.is(ir::TypeKind::List) && element >= ir::TypeKind::Bool &&
                           element <= ir::TypeKind::Float &&
                           llvm::all_of(items_of(value), is_simple);
  return is_constant ? constant(Value::list(items_of(value)), own) : construct(value, own);
}

ir::Value* GraphWriter::construct(const Value& container, const ir::Type& type) {
  check_stack();
  llvm::SmallVector<ir::Value*> items;
  if (container.kind() == Value::Kind::Dict) {
    for (const auto& [key, item] : dict_of(container)) {
      items.append({value_of(key, type.element(0)), value_of(item, type.element(1))});
    }
    return add({ir::NodeKind::DictConstruct}, items, type).output();
  }
  const bool is_list = container.kind() == Value::Kind::List;
  for (const auto [index, item] : llvm::enumerate(items_of(container))) {
    items.push_back(value_of(item, type.element(is_list ? 0 : index)));
  }
  if (is_list) {
    return add({ir::NodeKind::ListConstruct}, items, type).output();
  }
  const ir::Type exact = ir::Type::named_tuple(type.name(), type.fields(), ir::types_of(items));
  return add({ir::NodeKind::TupleConstruct}, items, exact).output();
}

// Sizes.

void GraphWriter::define_variable(Size variable, ir::Value* value, bool is_number) {
  if (is_number) {
    numbers_.insert(variable.form());
  }
  value->size = variable;
  value->name = value->name.empty() ? to_string(variable) : value->name;
  sizes_[variable.form()] = value;
}

ir::Value* GraphWriter::size(Size size) {
  if (size.is_constant()) {
    return value_of(size.example());
  }
  if (ir::Value* known = sizes_.lookup(size.form())) {
    return known;
  }
  check_stack();
  const llvm::SaveAndRestore place(is_at_top_, true);
  const auto [operation, left, right] = last_operation_of(size);
  const bool subtracts = operation == '+' && size.form()->terms.back().coefficient < 0;
  const std::string_view name = subtracts          ? "aten::sub.int"
                                : operation == '+' ? "aten::add.int"
                                : operation == '*' ? "aten::mul.int"
                                                   : "aten::floordiv.int";
  ir::Value* value =
      add(name, std::array{this->size(left), this->size(subtracts ? -right : right)}).output();
  value->size = size;
  return sizes_[size.form()] = value;
}

void GraphWriter::at_top(llvm::function_ref<void()> write) {
  const llvm::SaveAndRestore place(is_at_top_, true);
  write();
}

void GraphWriter::add_guard(ir::Value* actual, const Value& wanted) {
  at_top([&] { add("prim::Guard", std::array{actual, value_of(wanted)}); });
}

void GraphWriter::add_size_guard(const SizeGuard& guard) {
  const auto [left, right] = sides_of(guard.any.front());
  if (guard.kind == SizeGuard::Kind::Zero) {
    add("prim::Guard", std::array{size(left), size(right)});
    return;
  }
  ir::Value* holds = nullptr;
  for (const Size option : guard.any) {
    const auto [high, low] = sides_of(option);
    const bool differs = guard.kind == SizeGuard::Kind::NotZero;
    ir::Value* test =
        add(differs ? "aten::ne.int" : "aten::ge.int", std::array{size(high), size(low)}).output();
    holds = holds == nullptr ? test : add("aten::__or__.bool", {holds, test}).output();
  }
  add_guard(holds, true);
}

void GraphWriter::finish(SizeAlgebra* algebra) {
  location = {};
  for (const SizeGuard& guard : algebra != nullptr ? algebra->guards() : std::vector<SizeGuard>()) {
    // Its limits are what keeps a number that is otherwise unused in the graph.
    const auto [high, low] = sides_of(guard.any.front());
    if (!is_mere_limit(guard) || numbers_.contains(high.form()) || numbers_.contains(low.form())) {
      at_top([&] { add_size_guard(guard); });
    }
  }
  ir::Node& holder = *prologue_->owner();
  while (!prologue_->empty()) {
    prologue_->begin()->move_before(holder);
  }
  holder.erase();
}

// Blocks.

bool GraphWriter::inside(ir::Block& block, llvm::function_ref<void()> write) {
  check_stack();
  open_.push_back({&block});
  const auto close = llvm::make_scope_exit([&] { open_.pop_back(); });
  write();
  return open_.back().is_disturbed;
}

void GraphWriter::take_nodes_of(ir::Block& block) {
  while (!block.empty()) {
    block.begin()->move_before(open_.back().block->return_node());
  }
  taken_blocks_[&block] = open_.back().block;
}

bool GraphWriter::is_available(const Value& value) const {
  if (const Residual* residual = residual_of(value)) {
    const ir::Value* place = residual->value;
    return place == nullptr || llvm::any_of(open_, [&](const OpenBlock& open) {
             return place->block() == open.block || place->block() == prologue_;
           });
  }
  return !is_container(value) || home_level(value) != top;
}

// Containers.

void GraphWriter::note_new(const Value& container) {
  if (open_.size() > 1) {  // One that is not listed was made in the graph's own block.
    containers_.try_emplace(identity_of(container), Container{container, open_.back().block});
  }
}

void GraphWriter::note_borrowed(const Value& container, ir::Value* value, bool is_constant) {
  containers_[identity_of(container)] = {container, open_.front().block, value};
  if (!is_constant && container.kind() == Value::Kind::List) {
    arguments_.push_back(identity_of(container));
  }
}

// `top` if its block is finished.
std::size_t GraphWriter::home_level(const Value& container) const {
  const auto found = containers_.find(identity_of(container));
  const ir::Block* home = found == containers_.end() ? open_.front().block : found->second.home;
  while (taken_blocks_.contains(home)) {
    home = taken_blocks_.lookup(home);
  }
  const auto open = std::ranges::find(open_, home, &OpenBlock::block);
  return open == open_.end() ? top : open - open_.begin();
}

bool GraphWriter::can_follow_write(const Value& container) const {
  const auto found = containers_.find(identity_of(container));
  return (found == containers_.end() || found->second.value == nullptr) &&
         home_level(container) + 1 == open_.size();
}

const Value* GraphWriter::escaped(const Value& value) const {
  if (!has_escapes_ || !is_container(value)) {
    return nullptr;
  }
  const auto found = containers_.find(identity_of(value));
  return found != containers_.end() && !found->second.residual.is_none() ? &found->second.residual
                                                                         : nullptr;
}

void GraphWriter::give_up(Container& container, std::size_t home) {
  if (container.residual.is_none()) {
    container.residual = opaque({container.value->type, container.value});
    has_escapes_ = true;
    for (OpenBlock& open : llvm::drop_begin(open_, home + 1)) {
      open.is_disturbed = true;
    }
  }
}

ir::Value* GraphWriter::escape(const Value& container, const ir::Type& type) {
  const std::size_t home = std::min(home_level(container), level());
  Container& entry =
      containers_.try_emplace(identity_of(container), Container{container, open_[home].block})
          .first->second;
  if (entry.value != nullptr) {
    return entry.value;
  }
  const llvm::SaveAndRestore place(level_, home);
  entry.value = construct(container, container_type(container, type));
  if (container.kind() != Value::Kind::Tuple) {
    give_up(entry, home);
  }
  return entry.value;
}

void GraphWriter::release_arguments() {
  for (const void* argument : std::exchange(arguments_, {})) {
    give_up(containers_.at(argument), 0);
  }
}

}  // namespace taper
