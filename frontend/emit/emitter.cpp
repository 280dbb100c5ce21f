#include "frontend/emit/emitter.h"

#include <algorithm>
#include <array>

#include "frontend/emit/gradients.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/typing.h"

namespace taper::frontend {
namespace {

// `TABLE[i]` needs no copy of a constant table, since nothing else can have changed that copy.
void read_table_in_place(const Emitter& emitter, ir::Node& node) {
  constexpr auto readers = std::to_array<std::string_view>(
      {"aten::__getitem__", "aten::__contains__", "aten::get", "aten::len"});
  if (!llvm::is_contained(readers, node.name())) {
    return;
  }
  const ir::Value* table = node.input(0);
  if (emitter.module_constants.contains(table) &&
      symbol_of(*table->node()) == "aten::copy"_symbol && table->name.empty() &&
      table->uses().size() == 1) {
    node.set_input(0, table->node()->input(0));
  }
}

void check_last_operator(Emitter& emitter) {
  ir::Node& node = emitter.last_operator();
  const Operator& op = operator_of(node);
  for (const auto [parameter, input] : llvm::zip(op.parameters, node.inputs())) {
    if (parameter.is_written()) {
      emitter.check_writable(input);
    }
  }
  read_table_in_place(emitter, node);
  if (op.results.size() == 1 && op.results.front().spelling == "ScalarType") {
    emitter.dtypes.insert(node.output());
  }
  if (!emitter.scope.is_built_in() && op.name.starts_with("aten::") &&
      !emitter.environment().implements(op)) {
    emitter.fail("Taper does not implement the operator {}", op.qualified_name());
  }
}

}  // namespace

Emitter::Emitter(ModuleScope& scope, SyntaxTree& tree, ir::Graph& graph, std::uint32_t position)
    : scope(scope), tree(tree), position(position), builder(graph.body()) {
  builder.location = tree.locate({});
}

ir::Value* Emitter::call(std::string_view name, llvm::ArrayRef<CallArgument> arguments) {
  const Arguments adapted = is_loose ? adapt_arguments(*this, name, arguments) : Arguments();
  ir::Value* value = call_operator(builder, environment().operators, name,
                                   is_loose ? llvm::ArrayRef(adapted) : arguments);
  check_last_operator(*this);
  return value;
}

ir::Value* Emitter::apply(std::string_view name, llvm::ArrayRef<ir::Value*> operands) {
  return call(name, positional(operands));
}

ir::Value* Emitter::try_apply(std::string_view name, llvm::ArrayRef<ir::Value*> operands) {
  ir::Value* value =
      try_call_operator(builder, environment().operators, name, positional(operands));
  if (value != nullptr) {
    check_last_operator(*this);
  }
  return value;
}

ir::Node& Emitter::last_operator() const {
  return *llvm::find_if(llvm::reverse(builder.block()),
                        [](const ir::Node& node) { return node.kind == ir::NodeKind::Operator; });
}

ir::Value* Emitter::try_convert(ir::Value* value, const ir::Type& type) {
  if (ir::is_subtype(ir::TypeKind::None, type)) {
    value = with_optional_gradients(*this, value);
  }
  return taper::try_convert(builder, environment().operators, value, type);
}

ir::Value* Emitter::convert(ir::Value* value, const ir::Type& type, std::string_view what) {
  ir::Value* converted = is_loose ? adapt(*this, value, type) : try_convert(value, type);
  if (converted == nullptr) {
    fail("{} must be {}, not {}{}", what, annotation_of(type), annotation_of(value->type),
         advice_for(value->type));
  }
  return converted;
}

ir::Value* Emitter::read(const Variable& variable) {
  ir::Value* value = variable.value();
  if (value->type == variable.type) {
    return value;
  }
  if (is_loose && !ir::is_subtype(variable.type, value->type) &&
      !ir::is_subtype(value->type, variable.type)) {
    return convert(value, variable.type, value->name);
  }
  ir::Value* refined = builder.cast(value, variable.type);
  refined->name = value->name;
  inherit_dtype_mark(value, refined);
  return refined;
}

void Emitter::check_writable(const ir::Value* value) const {
  if (module_constants.contains(value)) {
    fail("a module-level constant cannot be changed; change a copy of it");
  }
}

void Emitter::inherit_dtype_mark(const ir::Value* source, const ir::Value* copy) {
  if (dtypes.contains(source)) {
    dtypes.insert(copy);
  }
}

void Emitter::build_in(ir::Block& block, llvm::function_ref<void()> body) {
  ir::Builder outer = builder;
  builder = ir::Builder(block);
  builder.location = outer.location;
  body();
  builder = std::move(outer);
}

Variables::Frame Emitter::emit_in(ir::Block& block, llvm::function_ref<void()> body) {
  variables.push();
  build_in(block, body);
  return variables.pop();
}

void Emitter::count_step() {
  if (builder.block().graph().value_count() > max_function_size) {
    fail("the function computes more than {} values; split it up", max_function_size);
  }
  if (++steps > max_function_steps) {
    fail("the function unrolls to more than {} steps; loop over lists, not tuples",
         max_function_steps);
  }
}

void Emitter::leave(ExitKind kind, llvm::ArrayRef<ir::Value*> values) {
  exits.mark(builder, kind, values);
  is_reachable = false;
}

At::At(Emitter& emitter, Span span)
    : location_(emitter.builder.location),
      outer_{location_.begin, location_.end},
      nesting_(emitter.scope.nest(location_)) {
  location_.begin = span.begin;
  location_.end = span.end;
  emitter.count_step();
}

At::~At() {
  location_.begin = outer_.begin;
  location_.end = outer_.end;
}

Arguments positional(llvm::ArrayRef<ir::Value*> values) {
  Arguments arguments;
  arguments.reserve(values.size());
  for (ir::Value* value : values) {
    arguments.push_back({value});
  }
  return arguments;
}

std::string_view advice_for(const ir::Type& type) {
  if (is_optional(type)) {
    return "; rule out None first, by testing a local variable with 'is not None'";
  }
  return type.is(ir::TypeKind::Any) || (type.is(ir::TypeKind::Union) && !is_numeric(type))
             ? "; find out its type first, by testing a local variable with isinstance"
             : "";
}

}  // namespace taper::frontend
