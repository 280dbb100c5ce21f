#include "frontend/scope/constants.h"

#include <vector>

#include "builtins/host.h"
#include "builtins/operator.h"
#include "core/budget.h"
#include "core/stack.h"
#include "core/tensor.h"
#include "frontend/emit/expressions.h"
#include "frontend/scope/annotations.h"

namespace taper::frontend {
namespace {

constexpr std::size_t max_constant_bytes = std::size_t{256} << 20;

// Runs a graph of host operators. It is small, so nothing is prepared ahead.
class ConstantEvaluator {
 public:
  explicit ConstantEvaluator(const ir::Graph& graph) : registers_(graph.value_count()) {}

  std::vector<Value> run(const ir::Block& block) {
    check_stack();
    for (const ir::Node& node : block) {
      if (++steps_ > max_constant_steps) {
        fail_at(node.location, "a constant takes more than {} steps", max_constant_steps);
      }
      if (node.kind == ir::NodeKind::Constant) {
        store(node.outputs(), node.constant);
      } else if (node.kind == ir::NodeKind::If) {
        store(node.outputs(), run(node.block(load(node.inputs()).front().to_bool() ? 0 : 1)));
      } else if (node.kind == ir::NodeKind::Loop) {
        run_loop(node);
      } else {
        run_operator(node);
      }
    }
    return load(block.outputs());
  }

 private:
  std::vector<Value> load(llvm::ArrayRef<ir::Value*> values) const {
    std::vector<Value> result;
    for (const ir::Value* value : values) {
      result.push_back(registers_[value->id()]);
    }
    return result;
  }

  void store(llvm::ArrayRef<ir::Value*> targets, llvm::ArrayRef<Value> values) {
    for (const auto [target, value] : llvm::zip(targets, values)) {
      registers_[target->id()] = value;
    }
  }

  // A comprehension, or a builtin such as `sum` that is written as a loop.
  void run_loop(const ir::Node& loop) {
    const std::int64_t limit = registers_[loop.input(0)->id()].to_int();
    // The condition, which the index replaces on each trip, and then the carried values.
    std::vector<Value> state = load(loop.inputs().drop_front());
    for (std::int64_t index = 0; index < limit && state.front().to_bool(); ++index) {
      state.front() = index;
      store(loop.block().inputs(), state);
      state = run(loop.block());
    }
    store(loop.outputs(), llvm::ArrayRef(state).drop_front());
  }

  // `torch.zeros`, `ones` or `full`. Other tensor operators would need the whole compiler.
  void run_filling(const ir::Node& node) {
    const std::vector<Value> arguments = load(node.inputs());
    const bool is_full = symbol_of(node) == "aten::full"_symbol;
    const Value element =
        is_full ? arguments[1] : Value(symbol_of(node) == "aten::ones"_symbol ? 1.0 : 0.0);
    const Value& given = arguments[is_full ? 2 : 1];
    const DType dtype = !given.is_none()                       ? dtype_from_code(given.to_int())
                        : element.kind() == Value::Kind::Bool  ? DType::Bool
                        : element.kind() == Value::Kind::Int   ? DType::Int64
                        : element.kind() == Value::Kind::Float ? DType::Float32
                                                               : DType::Complex64;
    const auto sizes = llvm::map_range(items_of(arguments[0]), std::mem_fn(&Value::to_int));
    const Tensor tensor =
        Tensor::empty(std::vector<std::int64_t>(sizes.begin(), sizes.end()), dtype);
    for_each_element(tensor, [&](std::byte* address) { store_element(dtype, address, element); });
    store(node.outputs(), Value(tensor));
  }

  static bool is_filling(const ir::Node& node) {
    const auto is_none = [](const ir::Value* input) { return input->type.is(ir::TypeKind::None); };
    return llvm::is_contained(symbols("aten::full", "aten::ones", "aten::zeros"),
                              symbol_of(node)) &&
           node.schema->overload.empty() && llvm::all_of(node.inputs().take_back(3), is_none);
  }

  void run_operator(const ir::Node& node) {
    const HostOperator host = host_operator_of(node);
    if (host ? host.kind == HostKind::Effect : !is_filling(node)) {
      refuse(node);
    }
    const auto ids = [](llvm::ArrayRef<ir::Value*> values) {
      return llvm::to_vector(llvm::map_range(values, std::mem_fn(&ir::Value::id)));
    };
    try {
      host ? host.run({registers_.data(), ids(node.inputs()), ids(node.outputs()), &node})
           : run_filling(node);
    } catch (const Error& error) {
      fail_at(node.location, "{}", error.message());
    } catch (const NotKnownYet&) {
      refuse(node);
    }
  }

  [[noreturn]] static void refuse(const ir::Node& node) {
    fail_at(node.location,
            "this is not a constant, and the file is read but not run; compute it in a function");
  }

  std::vector<Value> registers_;
  std::size_t steps_ = 0;
};

}  // namespace

TypedValue evaluate(ModuleScope& scope, const Expression& expression, std::uint32_t position,
                    const std::optional<ir::Type>& type) {
  if (expression.is(ExpressionKind::Literal) &&
      (!type || ir::has_type(expression.literal, *type))) {
    return {expression.literal, type.value_or(ir::type_of(expression.literal))};
  }
  ir::Graph graph;
  Emitter emitter(scope, scope.tree(), graph, position);
  ir::Value* result =
      type ? emit_as(emitter, expression, *type, "this value") : emit(emitter, expression);
  graph.body().add_output(result);
  const Budget budget({.max_memory = max_constant_bytes});
  return {ConstantEvaluator(graph).run(graph.body()).front(), type.value_or(result->type)};
}

const TypedValue& evaluate(ModuleConstant& constant) {
  ModuleScope& scope = constant.home;
  if (!constant.evaluated) {
    std::optional<ir::Type> type;
    const Expression* annotation = constant.annotation;
    if (annotation != nullptr && last_part(scope.path_of(*annotation)) != "Final") {
      type = read_annotation(scope, scope.tree(), *annotation).type;
    }
    constant.evaluated = evaluate(scope, *constant.expression, constant.position, type);
  }
  return *constant.evaluated;
}

}  // namespace taper::frontend
