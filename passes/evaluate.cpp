#include "passes/evaluate.h"

#include <array>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringRef.h>

#include "core/tensor.h"
#include "passes/editing.h"
#include "passes/effects.h"
#include "taper/error.h"

namespace taper::passes {
namespace {

using ir::NodeKind;
using ir::TypeKind;

// Answers that need only types.

bool may_overlap(const ir::Type& left, const ir::Type& right) {
  const auto is_wide = [](const ir::Type& wide, const ir::Type& other) {
    return wide.is(TypeKind::Any) || (wide.is(TypeKind::Int) && other.is(TypeKind::Bool)) ||
           (wide.is(TypeKind::Number) && ir::is_subtype(other, wide));
  };
  for (const ir::Type& one : ir::members_of(left)) {
    for (const ir::Type& other : ir::members_of(right)) {
      if (one.kind() == other.kind() || is_wide(one, other) || is_wide(other, one)) {
        return true;
      }
    }
  }
  return false;
}

std::optional<bool> is_instance(const ir::Value* value, llvm::ArrayRef<ir::Type> types) {
  const ir::Type wanted = ir::Type::union_of(types);
  const Value* constant = ir::constant_of(value);
  const ir::Type type =
      constant != nullptr && is_simple(*constant) ? ir::type_of(*constant) : value->type;
  if (ir::is_subtype(type, wanted)) {
    return true;
  }
  return may_overlap(type, wanted) ? std::nullopt : std::optional(false);
}

std::optional<bool> test_by_type(const ir::Node& node) {
  if (node.kind == NodeKind::IsInstance) {
    return is_instance(node.input(0), node.types);
  }
  if (!is_identity_test(node)) {
    return std::nullopt;
  }
  const ir::Type none = TypeKind::None;
  const std::optional<bool> left = is_instance(node.input(0), none);
  const std::optional<bool> right = is_instance(node.input(1), none);
  if (!left || !right || (!*left && !*right)) {
    return std::nullopt;
  }
  return (*left == *right) == (node.name() == "aten::__is__");
}

ir::Value* evaluate_by_type(ir::Node& node) {
  if (node.kind == NodeKind::Cast) {
    ir::Value* input = node.input(0);
    if (ir::is_subtype(input->type, node.output()->type)) {
      return input;
    }
    const Value* constant = ir::constant_of(input);
    const bool fits = constant != nullptr && ir::has_type(*constant, node.output()->type);
    return fits ? ir::Builder(node).constant(*constant, node.output()->type) : nullptr;
  }
  const std::optional<bool> answer = test_by_type(node);
  return answer ? ir::Builder(node).constant(*answer) : nullptr;
}

// Arguments.

// The operators that need less than a tensor's whole layout.
struct PartialReader {
  std::string_view name;
  bool needs_dtype;
  bool needs_rank;
  bool needs_sizes;
};

constexpr auto partial_readers = std::to_array<PartialReader>({
    {"prim::dtype", true, false, false},
    {"aten::element_size", true, false, false},
    {"aten::is_complex", true, false, false},
    {"aten::is_floating_point", true, false, false},
    {"aten::dim", false, true, false},
    {"aten::len", false, true, true},
    {"aten::numel", false, true, true},
    {"aten::size", false, true, true},
});

// A placeholder that is made up wherever the node does not look.
std::optional<Value> partial_placeholder(const ir::Node& node, const ir::TensorFacts& facts) {
  const auto* reader = std::ranges::find(partial_readers, node.name(), &PartialReader::name);
  if (reader == partial_readers.end() || (reader->needs_dtype && !facts.dtype) ||
      (reader->needs_rank && !facts.sizes)) {
    return std::nullopt;
  }
  Layout layout{facts.dtype.value_or(DType::Float32)};
  for (const std::optional<std::int64_t> size :
       facts.sizes.value_or(decltype(facts.sizes)::value_type())) {
    if (!size && reader->needs_sizes) {
      return std::nullopt;
    }
    layout.sizes.push_back(size.value_or(1));
    layout.strides.push_back(0);
  }
  return make_tensor(std::move(layout), nullptr);
}

std::optional<Value> known_contents(const ir::Value* value, const Knowledge& knowledge) {
  const Value* contents = knowledge.contents(value);
  return contents != nullptr ? std::optional(*contents) : std::nullopt;
}

// An operator that only moves items around can run on references to unknown ones.
std::optional<Value> known_argument(const ir::Node& node, std::size_t index, HostKind kind,
                                    const Knowledge& knowledge) {
  ir::Value* input = node.input(index);
  const ir::Parameter* parameter = parameter_of(node, index);
  if (kind == HostKind::Moves && node.kind != NodeKind::Operator && index == 0) {
    return known_contents(input, knowledge);
  }
  if (kind == HostKind::Moves && parameter != nullptr) {
    if (parameter->type.is(TypeKind::Variable)) {
      return knowledge.item(input);
    }
    if (ir::mentions(parameter->type, TypeKind::Variable)) {
      return known_contents(input, knowledge);
    }
  }
  std::optional<Value> argument = knowledge.concrete(input);
  if (!argument && input->type.is(TypeKind::Tensor)) {
    return partial_placeholder(node, knowledge.type(input).facts());
  }
  return argument;
}

bool is_too_long(const Value& value) {
  return value.kind() == Value::Kind::String
             ? value.to_string().size() > max_known_length
             : is_sequence(value) && items_of(value).size() > max_known_length;
}

// A width or a precision of four digits, or one that comes from an argument.
bool is_wide_format(std::string_view format) {
  const auto is_alike = [](char byte, char /*digit*/) { return byte >= '0' && byte <= '9'; };
  return format.find('*') != std::string_view::npos ||
         !std::ranges::search_n(format, 4, '0', is_alike).empty();
}

// A large count, as in `[0] * n` or `text.ljust(n)`, would cost memory just to try.
bool may_be_too_long(const ir::Node& node, std::size_t index, const Value& argument) {
  const ir::Parameter* parameter = parameter_of(node, index);
  if (argument.kind() == Value::Kind::String &&
      llvm::StringRef(node.name()).contains_insensitive("format") &&
      is_wide_format(argument.to_string())) {
    return true;
  }
  const auto has_length = [](const ir::Value* output) {
    return output->type.is(TypeKind::List) || output->type.is(TypeKind::String);
  };
  return is_too_long(argument) ||
         (parameter != nullptr && parameter->type.is(TypeKind::Int) &&
          std::cmp_greater(argument.to_int(), max_known_length) && node.name() != "aten::slice" &&
          llvm::any_of(node.outputs(), has_length));
}

// A write is followed only in the list's own block, where it happens exactly once.
bool can_follow_write(const ir::Node& node, std::size_t index, const Value& argument,
                      const Knowledge& knowledge) {
  const ir::Value* list = node.input(index);
  const Value* known = knowledge.contents(list);
  return known != nullptr && list->type.is(TypeKind::List) &&
         identity_of(*known) == identity_of(argument) && ir::constant_of(list) == nullptr &&
         list->block() == node.parent();
}

bool can_run(const ir::Node& node, const HostOperator& host) {
  if (!host || host.kind == HostKind::Reads || host.kind == HostKind::Effect || is_raise(node)) {
    return false;
  }
  if (node.kind != NodeKind::Operator) {
    return llvm::is_contained(
        {NodeKind::ListUnpack, NodeKind::TupleUnpack, NodeKind::TupleIndex, NodeKind::IsInstance},
        node.kind);
  }
  // `max(rows)` gives one of the rows, where emitting its result would make a copy.
  const auto is_nested = [](const ir::Value* input) {
    return llvm::any_of(input->type.elements(), holds_containers);
  };
  return llvm::none_of(node.outputs(), [&](const ir::Value* output) {
    return output->type.is(TypeKind::Dict) ||
           (host.kind != HostKind::Moves && holds_containers(output->type) &&
            llvm::any_of(node.inputs(), is_nested));
  });
}

std::optional<std::vector<Value>> run_on_known(const ir::Node& node, const Knowledge& knowledge) {
  const HostOperator host = host_operator_of(node);
  if (!can_run(node, host)) {
    return std::nullopt;
  }

  std::vector<Value> registers;
  for (const std::size_t index : llvm::seq(node.inputs().size())) {
    std::optional<Value> argument = known_argument(node, index, host.kind, knowledge);
    if (!argument || may_be_too_long(node, index, *argument) ||
        (writes_input(node, index) && !can_follow_write(node, index, *argument, knowledge)) ||
        (!is_simple(*argument) && (is_identity_test(node) || observes_identity(node)))) {
      return std::nullopt;
    }
    registers.push_back(std::move(*argument));
  }
  return run_host_node(node, std::move(registers));
}

// Results.

const ir::Type& item_type(const ir::Type& sequence, std::size_t index) {
  return sequence.element(sequence.is(TypeKind::List) ? 0 : index);
}

// A list inside the result would be a copy, where the program may rely on sharing it.
bool can_emit(const Value& value, const ir::Type& type, bool is_inner) {
  if (!is_sequence(value)) {
    return referent_of(value) != nullptr || (is_simple(value) && !is_too_long(value));
  }
  const bool is_list = value.kind() == Value::Kind::List;
  if (!type.is(is_list ? TypeKind::List : TypeKind::Tuple) || (is_list && is_inner) ||
      is_too_long(value)) {
    return false;
  }
  return llvm::all_of(llvm::seq(items_of(value).size()), [&](std::size_t index) {
    return can_emit(items_of(value)[index], item_type(type, index), true);
  });
}

ir::Value* emit(const Value& value, const ir::Type& type, ir::Builder& builder,
                Knowledge& knowledge) {
  if (!is_sequence(value)) {
    ir::Value* referent = referent_of(value);
    return referent != nullptr ? referent : builder.constant(value);
  }
  llvm::SmallVector<ir::Value*> items;
  for (const auto& [index, item] : llvm::enumerate(items_of(value))) {
    items.push_back(emit(item, item_type(type, index), builder, knowledge));
  }
  const NodeKind kind =
      type.is(TypeKind::List) ? NodeKind::ListConstruct : NodeKind::TupleConstruct;
  const ir::Node& construct = builder.insert({kind}, items, ir::without_facts(type));
  knowledge.define_container(construct);
  return construct.output();
}

// `append` and the like return the list that they were given.
void refer_to_inputs(const ir::Node& node, llvm::MutableArrayRef<Value> registers) {
  for (Value& result : registers.drop_front(node.inputs().size())) {
    for (const auto& [input, argument] : llvm::zip(node.inputs(), registers)) {
      if (is_sequence(result) && identity_of(result) == identity_of(argument)) {
        result = reference_to(input);
      }
    }
  }
}

}  // namespace

std::optional<std::vector<Value>> run_host_node(const ir::Node& node,
                                                std::vector<Value> registers) {
  registers.resize(registers.size() + node.outputs().size());

  std::vector<std::uint32_t> indices(registers.size());
  std::iota(indices.begin(), indices.end(), 0);
  const llvm::ArrayRef<std::uint32_t> all(indices);
  try {
    host_operator_of(node).run({registers.data(), all.take_front(node.inputs().size()),
                                all.drop_front(node.inputs().size()), &node});
  } catch (const Error&) {
    return std::nullopt;
  } catch (const NotKnownYet&) {
    return std::nullopt;
  }
  return registers;
}

bool evaluate(ir::Node& node, Knowledge& knowledge) {
  if (ir::Value* answer = evaluate_by_type(node)) {
    replace_node(node, answer);
    return true;
  }

  std::optional<std::vector<Value>> registers = run_on_known(node, knowledge);
  if (!registers) {
    return false;
  }
  refer_to_inputs(node, *registers);
  const auto results =
      llvm::zip(node.outputs(), llvm::drop_begin(*registers, node.inputs().size()));
  for (const auto& [output, result] : results) {
    if (!can_emit(result, output->type, false)) {
      return false;
    }
  }

  ir::Builder builder(node);
  for (const auto& [output, result] : results) {
    replace_value(output, emit(result, output->type, builder, knowledge));
  }
  if (writes_any_input(node)) {
    knowledge.note_write(node.input(0));
  } else {
    node.erase();
  }
  return true;
}

void substitute_lists(ir::Node& node, Knowledge& knowledge) {
  for (const auto& [index, list] : llvm::enumerate(node.inputs())) {
    const bool is_built = list->type.is(TypeKind::List) && ir::constant_of(list) == nullptr;
    const Value* known = is_built ? knowledge.contents(list) : nullptr;
    const bool is_result = &node == &node.graph().body().return_node();
    if (known == nullptr || !(is_result || only_reads_container(node, index))) {
      continue;
    }

    const TypeKind element = list->type.element().kind();
    const Value copy = Value::list(items_of(*known));
    ir::Builder builder(node);
    if (!is_result && element >= TypeKind::Bool && element <= TypeKind::Float &&
        llvm::none_of(items_of(copy), referent_of)) {
      node.set_input(index, builder.constant(copy, list->type));
    } else if (knowledge.is_written(list) && list->block() == node.parent() &&
               can_emit(copy, list->type, false)) {
      node.set_input(index, emit(copy, list->type, builder, knowledge));
    }
  }
}

}  // namespace taper::passes
