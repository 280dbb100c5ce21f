#include "ir/verifier.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/container.h"
#include "core/error.h"
#include "core/stack.h"
#include "core/value.h"
#include "ir/function.h"
#include "ir/overloads.h"
#include "ir/type_text.h"

namespace taper::ir {
namespace {

// The typing rule of each kind of node.
class NodeRules {
 public:
  explicit NodeRules(const Node& node) : node_(node) {}

  void check() const {
    switch (node_.kind) {
      case NodeKind::Operator:
        return check_operator();
      case NodeKind::Constant:
        return check_constant();
      case NodeKind::Call:
        return check_call();
      case NodeKind::If:
        return check_if();
      case NodeKind::Loop:
        return check_loop();
      case NodeKind::FusionGroup:
        return check_fusion_group();
      case NodeKind::Return:
        reject("can only end a block");
      case NodeKind::ListConstruct:
        return takes(std::vector(node_.inputs().size(), only_output(TypeKind::List).element()));
      case NodeKind::ListUnpack:
        return gives(std::vector(node_.outputs().size(), only_input(TypeKind::List).element()));
      case NodeKind::TupleConstruct:
        return takes(only_output(TypeKind::Tuple).elements());
      case NodeKind::TupleUnpack:
        return gives(only_input(TypeKind::Tuple).elements());
      case NodeKind::TupleIndex:
        return check_tuple_index();
      case NodeKind::DictConstruct:
        return check_dict_construct();
      case NodeKind::CreateObject:
        only_output(TypeKind::Class);
        return takes({});
      case NodeKind::GetAttr:
        only_input(TypeKind::Class);
        return counts("output", node_.outputs(), 1);
      case NodeKind::SetAttr:
        takes({first_input(TypeKind::Class), TypeKind::Any});
        return gives({});
      case NodeKind::IsInstance:
        takes({TypeKind::Any});
        return gives({TypeKind::Bool});
      case NodeKind::Cast:  // No rule can tell whether it holds, so it is checked when it runs.
        takes({TypeKind::Any});
        return counts("output", node_.outputs(), 1);
      case NodeKind::Uninitialized:
        takes({});
        return counts("output", node_.outputs(), 1);
      case NodeKind::ToList:
        return check_to_list();
    }
  }

  void check_block_count() const {
    const bool has_one = node_.kind == NodeKind::Loop || node_.kind == NodeKind::FusionGroup;
    const std::size_t count = node_.kind == NodeKind::If ? 2 : static_cast<std::size_t>(has_one);
    counts("block", node_.blocks(), count);
  }

 private:
  void check_operator() const {
    if (!applies_to(*node_.schema, node_)) {
      reject(fmt::format("takes ({}) and gives ({}), but its schema is {}",
                         print_types(types_of(node_.inputs())),
                         print_types(types_of(node_.outputs())), to_string(*node_.schema)));
    }
    for (const auto& [parameter, input] : llvm::zip(node_.schema->parameters, node_.inputs())) {
      const taper::Value* constant = constant_of(input);
      // Running statistics are written only in training, and are constants in a frozen model.
      const bool is_written = parameter.is_written() && !parameter.name.starts_with("running_");
      if (is_written && constant != nullptr && !constant->is_none()) {
        reject(fmt::format("writes to '{}', which is a constant", parameter.name));
      }
    }
  }

  void check_constant() const {
    takes({});
    counts("output", node_.outputs(), 1);
    if (!has_type(node_.constant, node_.output()->type)) {
      reject(fmt::format("holds a value of type {}, but declares {}",
                         print_type(type_of(node_.constant)), print_type(node_.output()->type)));
    }
  }

  void check_call() const {
    const Schema& signature = node_.callee->signature();
    std::vector<Type> parameters;
    std::ranges::transform(signature.parameters, std::back_inserter(parameters), &Parameter::type);
    takes(parameters);
    gives({signature.results.front().type});
  }

  void check_if() const {
    takes({TypeKind::Bool});
    for (const Block* branch : node_.blocks()) {
      counts("block input", branch->inputs(), 0);
      block_gives(*branch, types_of(node_.outputs()));
    }
  }

  void check_loop() const {
    const Block& body = node_.block();
    counts("block input", body.inputs(), node_.outputs().size() + 1);
    if (!body.input(0)->type.is(TypeKind::Int)) {
      reject(fmt::format("counts in int, not {}", print_type(body.input(0)->type)));
    }

    // The carried values reach the outputs directly if the body never runs.
    for (const llvm::ArrayRef<Value*> carried : {body.inputs().drop_front(), node_.outputs()}) {
      std::vector<Type> types = types_of(carried);
      types.insert(types.begin(), {TypeKind::Int, TypeKind::Bool});
      takes(types);
      block_gives(body, llvm::ArrayRef(types).drop_front());
    }
  }

  void check_fusion_group() const {
    takes({});
    counts("block input", node_.block().inputs(), 0);
    block_gives(node_.block(), types_of(node_.outputs()));
  }

  void check_tuple_index() const {
    const Type& tuple = first_input(TypeKind::Tuple);
    takes({tuple, TypeKind::Int});
    counts("output", node_.outputs(), 1);

    // An index that is out of range is an error only when it is reached.
    const taper::Value* index = constant_of(node_.input(1));
    const std::int64_t size = std::ssize(tuple.elements());
    for (std::int64_t position = 0; position < size; ++position) {
      if (index == nullptr || index->to_int() == position || index->to_int() == position - size) {
        gives({tuple.element(position)});
      }
    }
  }

  void check_dict_construct() const {
    const Type& dict = only_output(TypeKind::Dict);
    std::vector<Type> entries;
    while (entries.size() < node_.inputs().size()) {
      llvm::append_range(entries, dict.elements());
    }
    takes(entries);
  }

  void check_to_list() const {
    takes({TypeKind::Tensor, TypeKind::Int, TypeKind::Int});
    counts("output", node_.outputs(), 1);

    const auto [rank, element] = nested_lists_of(node_.output()->type);
    const auto* kind = std::ranges::find(to_list_kinds, element.kind());
    const auto is_constant = [&](std::size_t input, std::size_t expected) {
      const taper::Value* constant = constant_of(node_.input(input));
      return constant != nullptr && std::cmp_equal(constant->to_int(), expected);
    };
    if (kind == to_list_kinds.end() || !is_constant(1, rank) ||
        !is_constant(2, kind - to_list_kinds.begin())) {
      reject(fmt::format("needs a constant rank and element code that describe {}",
                         print_type(node_.output()->type)));
    }
  }

  void takes(llvm::ArrayRef<Type> types) const { receives(node_, "input", types); }

  void block_gives(const Block& block, llvm::ArrayRef<Type> types) const {
    const Node& end = block.return_node();
    NodeRules(node_, end.location ? end.location : node_.location)
        .receives(end, "block output", types);
  }

  void receives(const Node& user, std::string_view role, llvm::ArrayRef<Type> types) const {
    counts(role, user.inputs(), types.size());
    for (const auto& [index, input, type] : llvm::enumerate(user.inputs(), types)) {
      if (!fits(input->type, type)) {
        reject(fmt::format("needs {} for {} {}, but gets {}", print_type(type), role, index,
                           print_type(input->type)));
      }
    }
  }

  void gives(llvm::ArrayRef<Type> types) const {
    counts("output", node_.outputs(), types.size());
    for (const auto& [index, output, type] : llvm::enumerate(node_.outputs(), types)) {
      if (!fits(type, output->type)) {
        reject(fmt::format("gives {} for output {}, but declares {}", print_type(type), index,
                           print_type(output->type)));
      }
    }
  }

  const Type& first_input(TypeKind kind) const {
    counts("input", node_.inputs(), std::max<std::size_t>(node_.inputs().size(), 1));
    return type_of_kind(*node_.input(0), kind, "take");
  }

  const Type& only_input(TypeKind kind) const {
    counts("input", node_.inputs(), 1);
    return first_input(kind);
  }

  const Type& only_output(TypeKind kind) const {
    counts("output", node_.outputs(), 1);
    return type_of_kind(*node_.output(), kind, "give");
  }

  const Type& type_of_kind(const Value& value, TypeKind kind, std::string_view verb) const {
    if (!value.type.is(kind)) {
      reject(fmt::format("cannot {} {}", verb, print_type(value.type)));
    }
    return value.type;
  }

  template <typename Item>
  void counts(std::string_view noun, llvm::ArrayRef<Item> items, std::size_t count) const {
    if (items.size() != count) {
      reject(fmt::format("needs {} {}{}, but has {}", count, noun, count == 1 ? "" : "s",
                         items.size()));
    }
  }

  [[noreturn]] void reject(std::string_view complaint) const {
    fail_at(location_, "{} {}", node_.name(), complaint);
  }

  NodeRules(const Node& node, const Location& location) : node_(node), location_(location) {}

  const Node& node_;
  const Location& location_ = node_.location;
};

// That each value is defined before its uses and in their scope, and knows them all.
class ScopeCheck {
 public:
  explicit ScopeCheck(const Graph& graph) : states_(graph.value_count()) {}

  void check(const Block& block) {
    check_stack();
    define(block.inputs());
    for (const Node& node : block) {
      check_inputs(node);
      const NodeRules rules(node);
      rules.check_block_count();
      for (const Block* inner : node.blocks()) {
        check(*inner);
      }
      rules.check();
      define(node.outputs());
    }
    check_inputs(block.return_node());

    retire(block.inputs(), block.return_node());
    for (const Node& node : block) {
      retire(node.outputs(), node);
    }
  }

 private:
  struct State {
    const Value* visible = nullptr;
    std::size_t uses = 0;
  };

  void define(llvm::ArrayRef<Value*> values) {
    for (const Value* value : values) {
      states_[value->id()].visible = value;
    }
  }

  void check_inputs(const Node& node) {
    for (const auto& [index, input] : llvm::enumerate(node.inputs())) {
      if (input->id() >= states_.size() || states_[input->id()].visible != input) {
        fail_at(node.location, "input {} of {} is not defined before it in an enclosing block",
                index, node.name());
      }
      ++states_[input->id()].uses;
    }
  }

  void retire(llvm::ArrayRef<Value*> values, const Node& place) {
    for (const Value* value : values) {
      State& state = states_[value->id()];
      if (state.uses != value->uses().size()) {
        fail_at(place.location, "a value of type {} is used outside its block",
                print_type(value->type));
      }
      state.visible = nullptr;
    }
  }

  std::vector<State> states_;
};

}  // namespace

void verify(const Graph& graph) {
  const Block& body = graph.body();
  if (body.outputs().size() != 1) {
    fail_at(body.return_node().location, "a graph returns 1 value, not {}", body.outputs().size());
  }
  ScopeCheck(graph).check(body);
}

void verify_attributes(llvm::ArrayRef<const Graph*> graphs, const taper::Value& state) {
  using Attribute = std::pair<std::string, std::string>;
  std::multimap<Attribute, taper::Value> initial;
  for (std::vector pending = {state}; !pending.empty();) {
    const taper::Value value = pending.back();
    pending.pop_back();
    if (value.kind() == taper::Value::Kind::Object) {
      for (const auto& [name, item] : object_of(value).attributes) {
        initial.emplace(Attribute(object_of(value).class_name, name), item);
      }
    }
    if (is_container(value)) {
      for_each_part(value, [&](const taper::Value& part) { pending.push_back(part); });
    }
  }

  const auto for_each_access = [&](NodeKind kind, auto&& visit) {
    for (const Graph* graph : graphs) {
      walk(graph->body(), [&](const Node& node) {
        if (node.kind == kind) {
          visit(node, Attribute(node.input(0)->type.name(), node.attribute));
        }
      });
    }
  };

  std::map<Attribute, std::vector<Type>> stored;
  for_each_access(NodeKind::SetAttr, [&](const Node& node, const Attribute& attribute) {
    const Type type = without_facts(node.input(1)->type);
    if (!llvm::is_contained(stored[attribute], type)) {
      stored[attribute].push_back(type);
    }
  });
  for_each_access(NodeKind::GetAttr, [&](const Node& node, const Attribute& attribute) {
    for (const auto& [key, value] : llvm::make_range(initial.equal_range(attribute))) {
      if (!has_type(value, node.output()->type)) {
        fail_at(node.location, "the attribute '{}' is read as {}, but starts as {}", node.attribute,
                print_type(node.output()->type), print_type(type_of(value)));
      }
    }
    for (const Type& type : stored[attribute]) {
      if (!fits(type, node.output()->type)) {
        fail_at(node.location, "the attribute '{}' is read as {}, but set to {}", node.attribute,
                print_type(node.output()->type), print_type(type));
      }
    }
  });
}

}  // namespace taper::ir
