#include "frontend/emit/modes.h"

#include <array>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "core/device_name.h"
#include "core/dtype.h"
#include "core/same_constant.h"
#include "core/stack.h"
#include "frontend/emit/calls.h"
#include "frontend/emit/names.h"
#include "frontend/scope/functions.h"

namespace taper::frontend {
namespace {

// What TorchScript's autocast does with the tensors that each operator is given. It differs from
// eager PyTorch's, chiefly in computing arithmetic and normalisations in float32.
constexpr llvm::StringLiteral narrowing_operators =
    "_convolution addbmm addmm addmv addr baddbmm bmm conv1d conv2d conv3d conv_tbc "
    "conv_transpose1d convolution gru_cell linear lstm_cell matmul mm mv prelu rnn_relu_cell "
    "rnn_tanh_cell";
constexpr llvm::StringLiteral widening_operators =
    "acos add addcdiv addcmul asin atan2 bilinear binary_cross_entropy_with_logits cdist cosh "
    "cosine_embedding_loss cosine_similarity cross cumprod cumsum dist div dot equal erfinv exp "
    "expm1 frobenius_norm gelu group_norm hinge_embedding_loss index_put kl_div l1_loss layer_norm "
    "log log10 log1p log2 log_softmax logsumexp margin_ranking_loss mse_loss mul multi_margin_loss "
    "multilabel_margin_loss native_layer_norm nll_loss nll_loss2d nuclear_norm pdist pow prod "
    "reciprocal renorm rsqrt sinh smooth_l1_loss soft_margin_loss softplus sub sum tan tensordot "
    "triplet_margin_loss";
constexpr llvm::StringLiteral widening_operators_on_cuda = "softmax";

constexpr DType usual_on_cpu = DType::BFloat16;
constexpr DType usual_on_cuda = DType::Float16;

bool is_listed(llvm::StringRef names, llvm::StringRef name) {
  return name.consume_front("aten::") && llvm::is_contained(llvm::split(names, ' '), name);
}

// Reading a context.

std::vector<Value> constant_arguments(Emitter& emitter, const Expression& context,
                                      std::string_view schema) {
  const ir::Schema signature = ir::parse_schema(schema);
  const Expressions written =
      context.is(ExpressionKind::Call) ? context.operands.drop_front() : Expressions();
  const Match match = match_signatures(emitter, {&signature}, emit_arguments(emitter, written));

  std::vector<Value> values;
  for (const auto [parameter, input] : llvm::zip(signature.parameters, match.inputs)) {
    const Value* constant = ir::constant_of(input);
    if (constant == nullptr) {
      emitter.fail("the argument '{}' of {} must be a constant", parameter.name, signature.name);
    }
    values.push_back(*constant);
  }
  return values;
}

Mode with_autocast(Emitter& emitter, const std::string& device, const Value& dtype,
                   const Value& is_enabled) {
  const std::optional<Value> named = parse_device(device);
  if (!named) {
    emitter.fail("autocast takes a type of device, such as 'cpu' or 'cuda', not '{}'", device);
  }
  Mode mode = emitter.mode;
  const bool is_cpu = device_type(*named) == "cpu";
  if (!is_cpu && device_type(*named) != "cuda") {
    return mode;  // No tensor is there.
  }

  std::optional<DType>& narrow = is_cpu ? mode.on_cpu : mode.on_cuda;
  if (!is_enabled.to_bool()) {
    narrow.reset();
  } else if (dtype.is_none()) {
    narrow = narrow.value_or(is_cpu ? usual_on_cpu : usual_on_cuda);
  } else if (narrow = dtype_from_code(dtype.to_int()); !is_floating(*narrow)) {
    emitter.fail("autocast takes a floating dtype, not {}", name_of(*narrow));
  }
  return mode;
}

// Applying a mode.

void convert_operands(ir::Node& node, const OperatorRegistry& operators, const Mode& mode) {
  const bool narrows = is_listed(narrowing_operators, node.name());
  const bool on_cpu = mode.on_cpu && (narrows || is_listed(widening_operators, node.name()));
  const bool on_cuda = mode.on_cuda && (narrows || is_listed(widening_operators, node.name()) ||
                                        is_listed(widening_operators_on_cuda, node.name()));
  const auto parameters = llvm::zip(node.schema->parameters, node.inputs());
  const bool chooses_dtype = llvm::any_of(parameters, [](const auto& pair) {
    const auto& [parameter, input] = pair;
    return parameter.is_written() ||
           (parameter.name == "dtype" && !input->type.is(ir::TypeKind::None));
  });
  if ((!on_cpu && !on_cuda) || chooses_dtype) {
    return;
  }

  ir::Builder builder(node);
  const Operator& conversion = *operators.find(narrows ? "aten::_autocast_to_reduced_precision"
                                                       : "aten::_autocast_to_full_precision");
  const auto converted = [&](ir::Builder& at, ir::Value* tensor) {
    llvm::SmallVector<ir::Value*> inputs = {tensor, at.constant(on_cuda), at.constant(on_cpu)};
    if (narrows) {
      inputs.append({at.constant(mode.on_cuda.value_or(usual_on_cuda)),
                     at.constant(mode.on_cpu.value_or(usual_on_cpu))});
    }
    return at.apply(conversion, inputs).output();
  };
  for (const auto [index, input] : llvm::enumerate(node.inputs())) {
    if (input->type.is(ir::TypeKind::Tensor)) {
      node.set_input(index, converted(builder, input));
    } else if (ir::without_none(input->type).is(ir::TypeKind::Tensor)) {
      ir::Value* is_tensor =
          builder
              .insert({.kind = ir::NodeKind::IsInstance, .types = {ir::TypeKind::Tensor}}, {input},
                      {ir::TypeKind::Bool})
              .output();
      ir::Node& choice = builder.insert({ir::NodeKind::If}, {is_tensor}, {input->type});
      ir::Builder present(choice.add_block());
      present.location = node.location;
      choice.block(0).add_output(converted(present, present.cast(input, ir::TypeKind::Tensor)));
      choice.add_block().add_output(input);
      node.set_input(index, choice.output());
    }
  }
}

// What a question about the mode gives.
std::optional<Value> answer_of(const ir::Node& node, const Mode& mode) {
  if (symbol_of(node) == "aten::is_grad_enabled"_symbol && mode.is_grad_enabled) {
    return true;
  }
  if (symbol_of(node) == "aten::is_autocast_enabled"_symbol ||
      symbol_of(node) == "aten::is_autocast_cpu_enabled"_symbol) {
    return (symbol_of(node) == "aten::is_autocast_enabled"_symbol ? mode.on_cuda : mode.on_cpu)
        .has_value();
  }
  return std::nullopt;
}

const ir::Function& function_in_mode(ModuleScope& scope, const ir::Function& function,
                                     const Mode& mode);

// A node that is `settled` is in the mode of a context further in.
void apply_mode(ModuleScope& scope, ir::Node& first, const Mode& mode,
                llvm::DenseSet<const ir::Node*>& settled) {
  check_stack();
  const ir::Node& end = first.parent()->return_node();
  for (ir::Node* node = &first; node != &end; node = &next_node(*node)) {
    if (!settled.insert(node).second) {
      continue;
    }
    for (ir::Block* block : node->blocks()) {
      apply_mode(scope, first_node(*block), mode, settled);
    }
    if (mode == Mode()) {
      continue;
    }
    if (node->kind == ir::NodeKind::Call) {
      node->callee = &function_in_mode(scope, *node->callee, mode);
    } else if (const std::optional<Value> answer = answer_of(*node, mode)) {
      static_cast<ir::Operation&>(*node) = {.kind = ir::NodeKind::Constant, .constant = *answer};
    } else if (is_tensor_operator(*node)) {
      convert_operands(*node, scope.environment().operators, mode);
    }
  }
}

// The file's own functions may hold contexts, which only their syntax shows.
const ir::Function& function_in_mode(ModuleScope& scope, const ir::Function& function,
                                     const Mode& mode) {
  if (const auto found = scope.functions_in_modes.find({&function, mode});
      found != scope.functions_in_modes.end()) {
    return found->second;
  }
  std::unique_ptr<ir::Graph> graph;
  if (const ScriptFunction* own = scope.files().functions_compiled.lookup(&function)) {
    graph = emit_function(*own, function.signature(), mode);
  } else {
    graph = ir::clone(function.graph());
    llvm::DenseSet<const ir::Node*> settled;
    apply_mode(scope, first_node(graph->body()), mode, settled);
  }
  return scope.functions_in_modes
      .try_emplace({&function, mode}, function.signature(), function.location(), std::move(graph))
      .first->second;
}

}  // namespace

std::optional<Mode> mode_within(Emitter& emitter, const Expression& context) {
  const std::string path =
      path_of(emitter, context.is(ExpressionKind::Call) ? context[0] : context);
  const std::string_view name = last_part(path);
  if (name == "autocast") {
    for (const std::string device : {"cpu", "cuda"}) {
      if (llvm::StringRef(path).contains(device + ".amp.")) {
        const std::vector<Value> given = constant_arguments(
            emitter, context,
            "torch::autocast(bool enabled=True, int? dtype=None, bool? cache_enabled=None) -> ()");
        return with_autocast(emitter, device, given[1], given[0]);
      }
    }
    const std::vector<Value> given =
        constant_arguments(emitter, context,
                           "torch::autocast(str device_type, int? dtype=None, bool enabled=True, "
                           "bool? cache_enabled=None) -> ()");
    return with_autocast(emitter, given[0].to_string(), given[1], given[2]);
  }

  Mode mode = emitter.mode;
  if (name == "no_grad" || name == "inference_mode" || name == "enable_grad") {
    mode.is_grad_enabled = name == "enable_grad";
    return mode;
  }
  if (name == "set_grad_enabled" && context.operands.size() == 2) {
    mode.is_grad_enabled = is_same_constant(context[1].literal, true);
    return mode;
  }
  return std::nullopt;
}

void emit_in_mode(Emitter& emitter, const Mode& mode, llvm::function_ref<void()> body) {
  ir::Block& block = emitter.builder.block();
  ir::Node* const previous = block.empty() ? nullptr : &*std::prev(block.end());
  const Mode outside = emitter.mode;
  const llvm::SaveAndRestore inside(emitter.mode, mode);
  body();
  if (mode != Mode() || outside != Mode()) {
    apply_mode(emitter.scope, previous != nullptr ? next_node(*previous) : first_node(block), mode,
               emitter.settled);
  }
}

}  // namespace taper::frontend
