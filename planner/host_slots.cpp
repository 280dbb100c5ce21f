#include "planner/host_slots.h"

#include <llvm/ADT/DenseSet.h>

#include "builtins/operator.h"
#include "core/value.h"

namespace taper {
namespace {

using ir::NodeKind;

bool takes_apart(const ir::Node& node) {
  return node.kind == NodeKind::ListUnpack || node.kind == NodeKind::TupleUnpack ||
         node.kind == NodeKind::Cast || symbol_of(node) == "prims::parts"_symbol;
}

// The algebra has these guards too, and more that planning adds.
bool is_about_sizes(const ir::Node& node) {
  return llvm::all_of(node.inputs(), [](const ir::Value* input) {
    if (input->size || ir::constant_of(input) != nullptr) {
      return true;
    }
    constexpr std::array tests = {"aten::ge"_symbol, "aten::ne"_symbol, "aten::__or__"_symbol};
    const ir::Node* test = input->node();
    return test != nullptr && llvm::is_contained(tests, symbol_of(*test)) &&
           llvm::none_of(
               test->inputs(),
               [](const ir::Value* side) { return side->type.is(ir::TypeKind::Float); }) &&
           input->type.is(ir::TypeKind::Bool) && is_about_sizes(*test);
  });
}

bool is_number_guard(const ir::Node& node) {
  return symbol_of(node) == "prim::Guard"_symbol && !is_about_sizes(node);
}

}  // namespace

HostSlots::HostSlots(const ir::Graph& graph, const Assumptions& assumptions, HostProgram& program,
                     SizeProgramBuilder& sizes)
    : program_(program), slots_(graph.value_count(), no_slot), examples_(graph.value_count()) {
  llvm::DenseSet<const Polynomial*> bound;
  for (const Assumptions::TensorArgument& tensor : assumptions.tensors) {
    for (const Size dim : llvm::concat<const Size>(tensor.layout.sizes, tensor.layout.strides)) {
      sizes.add_dim(dim);
      bound.insert(dim.form());
    }
  }

  std::vector<const ir::Value*> variables;
  const auto find_variable = [&](const ir::Value* value) {
    const std::optional<std::uint32_t> atom =
        value->size ? value->size->form()->lone_atom() : std::nullopt;
    if (atom && assumptions.algebra->atom(*atom).is_variable() &&
        bound.insert(value->size->form()).second) {
      variables.push_back(value);
    }
  };
  for (const auto& [input, example] :
       llvm::zip_equal(graph.body().inputs(), assumptions.examples)) {
    slots_[input->id()] = add();
    examples_[input->id()] = &example;
    find_variable(input);
  }
  for (const ir::Node& node : graph.body()) {
    llvm::for_each(node.outputs(), find_variable);
  }

  const std::vector<bool> is_needed = find_needed(graph, variables);
  for (const ir::Node& node : graph.body()) {
    const bool gives_needed = llvm::any_of(
        node.outputs(), [&](const ir::Value* output) { return is_needed[output->id()]; });
    const bool is_host = node.kind == NodeKind::IsInstance ||
                         (node.kind == NodeKind::Operator && !is_tensor_operator(node) &&
                          symbol_of(node) != "prims::wrap"_symbol);
    if (takes_apart(node) || is_number_guard(node) || (is_host && gives_needed)) {
      add_instruction(node);
    }
  }
  for (const ir::Value* variable : variables) {
    sizes.add_number(*variable->size, of(variable));
  }
}

std::vector<bool> HostSlots::find_needed(const ir::Graph& graph,
                                         llvm::ArrayRef<const ir::Value*> variables) const {
  std::vector<bool> is_needed(slots_.size());
  const auto need = [&](const ir::Value* value) { is_needed[value->id()] = true; };
  llvm::for_each(variables, need);
  need(graph.body().output());
  for (const ir::Node& node : llvm::reverse(graph.body())) {
    if (is_tensor_operator(node)) {
      const Primitive* primitive = operator_of(node).primitive;
      if (primitive != nullptr && primitive->opcode == Opcode::Number && !node.input(0)->size) {
        need(node.input(0));
      }
    } else if (is_number_guard(node) || llvm::any_of(node.outputs(), [&](const ir::Value* output) {
                 return is_needed[output->id()];
               })) {
      llvm::for_each(node.inputs(), need);
    }
  }
  return is_needed;
}

void HostSlots::add_instruction(const ir::Node& node) {
  const Value* example = node.inputs().empty() ? nullptr : examples_[node.input(0)->id()];
  if (node.kind == NodeKind::Cast) {  // The signature or a guard vouches for it.
    slots_[node.output()->id()] = of(node.input(0));
    examples_[node.output()->id()] = example;
    return;
  }

  using enum HostProgram::Instruction::Kind;
  const bool is_operator = node.kind == NodeKind::Operator;
  HostProgram::Instruction instruction{is_number_guard(node)               ? Guard
                                       : is_operator                       ? Apply
                                       : node.kind == NodeKind::IsInstance ? HasKind
                                                                           : Unpack,
                                       is_operator ? &operator_of(node) : nullptr};
  for (const ir::Value* input : node.inputs()) {
    instruction.arguments.push_back(of(input));
  }
  if (node.kind == NodeKind::IsInstance) {
    const std::array<Value, 4> zeros = {false, 0, 0.0, std::complex<double>()};
    const auto* zero = std::ranges::find(zeros, node.types.front(), ir::type_of);
    instruction.arguments.push_back(program_.constants.emplace_back(add(), *zero).first);
  }
  for (const auto [index, output] : llvm::enumerate(node.outputs())) {
    instruction.results.push_back(slots_[output->id()] = add());
    examples_[output->id()] = !takes_apart(node)      ? nullptr
                              : is_sequence(*example) ? &items_of(*example)[index]
                                                      : &tensor_of(*example).parts;
  }
  program_.instructions.push_back(std::move(instruction));
}

Slot HostSlots::of(const ir::Value* value) {
  Slot& slot = slots_[value->id()];
  if (slot == no_slot) {
    slot = program_.constants.emplace_back(add(), *ir::constant_of(value)).first;
  }
  return slot;
}

}  // namespace taper
