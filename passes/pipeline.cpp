#include "passes/pipeline.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "core/error.h"
#include "core/exceptions.h"
#include "ir/type_text.h"
#include "ir/verifier.h"
#include "passes/editing.h"
#include "passes/passes.h"
#include "trace/signature.h"

namespace taper::passes {
namespace {

constexpr auto pass_rows = std::to_array<Pass>({
    {"inline", "Replace calls by the bodies of their functions", inline_calls},
    {"decompose", "Expand operators and calls, folding whatever their arguments decide", decompose},
    {"differentiate", "As decompose, with each gradient written out, or else that of the result",
     differentiate},
    {"lower-to", "Leave only these operators; 'core' is Core ATen", lower},
    {"drop-grad-modes", "Settle what a program that asks for no gradient says about them",
     drop_gradient_modes},
    {"peephole", "Apply exact algebraic rules", peephole},
    {"constant-propagation", "Evaluate what is known, through branches, loops, lists and layouts",
     propagate_constants},
    {"constant-pooling", "Keep one of each constant, at the top of the graph", pool_constants},
    {"cse", "Compute equal expressions once", eliminate_common_subexpressions},
    {"unroll", "Replace loops of a few trips by copies of their bodies", unroll_loops},
    {"dce", "Remove code whose results and effects nothing needs", eliminate_dead_code},
    {"fuse", "Group straight runs of tensor operators, to be planned together", fuse},
    {"pad-batches", "Keep the batches of nn.TransformerEncoder padded, with a mask",
     keep_batches_padded},
    {"restore-numbers", "Turn a traced model's 0-d tensors back into numbers",
     restore_traced_numbers},
    {"freeze", "Make constants of a model's attributes that no method writes", freeze},
    {"relocate", "Move a saved program's tensors and devices to the GPU, if it runs there",
     relocate},
});

using PassFunction = decltype(Pass::run);

void run_passes(ir::Graph& graph, const Options& options,
                std::initializer_list<PassFunction> functions) {
  for (const PassFunction function : functions) {
    run_pass(*std::ranges::find(pass_rows, function, &Pass::run), graph, options);
  }
}

// What follows each use of the partial evaluator.
void shrink(ir::Graph& graph, const Options& options) {
  run_passes(graph, options,
             {peephole, pool_constants, eliminate_common_subexpressions, eliminate_dead_code});
}

void run_watched(const Pass& pass, ir::Graph& graph, const Options& options,
                 llvm::function_ref<void()> run) {
  if (llvm::is_contained(options.disabled_passes, pass.name)) {
    return;
  }
  if (options.around_pass) {
    options.around_pass(pass, [&]() -> const ir::Graph& {
      run();
      return graph;
    });
  } else {
    run();
  }
}

void forget_computed_facts(ir::Graph& graph) {
  for_each_value(graph, [&](ir::Value* value) {
    const bool is_given = ir::constant_of(value) != nullptr ||
                          (value->node() == nullptr && value->block() == &graph.body());
    if (!is_given && ir::mentions(value->type, ir::TypeKind::Tensor)) {
      value->type = ir::without_facts(value->type);
    }
  });
}

// Gives whether it changed the graph. The layouts that follow from a change are then unknown.
bool run_user_pass(const UserPass& pass, ir::Graph& graph, const Options& options) {
  bool has_changed = false;
  run_watched({pass.name, pass.description, nullptr}, graph, options, [&] {
    const ir::Type result = ir::without_facts(graph.body().output()->type);
    const std::size_t input_count = graph.body().inputs().size();
    try {
      has_changed = pass.run(graph, options.environment);
    } catch (...) {
      const Error error = current_error();
      fail(error.kind(), "the pass '{}' failed: {}", pass.name, error.message());
    }
    try {
      if (has_changed) {
        forget_computed_facts(graph);
        ir::verify(graph);
      }
    } catch (const Error& error) {
      fail(ErrorKind::Compile, "the pass '{}' left invalid IR:\n{}", pass.name, error.what());
    }
    if (graph.body().inputs().size() != input_count ||
        !ir::is_subtype(graph.body().output()->type, result)) {
      fail(ErrorKind::Compile, "the pass '{}' changed what the graph takes or returns", pass.name);
    }
  });
  return has_changed;
}

// `settle` follows each one that has changed the graph.
void run_user_passes(PassStage stage, ir::Graph& graph, const Options& options,
                     llvm::function_ref<void(const UserPass&)> settle) {
  for (const UserPass& pass : options.environment.scripts.passes()) {
    if (pass.stage == stage && run_user_pass(pass, graph, options)) {
      settle(pass);
      shrink(graph, options);
    }
  }
}

const UserPass* find_user_pass(std::string_view name, const Options& options) {
  const llvm::ArrayRef<UserPass> passes = options.environment.scripts.passes();
  const auto* found = std::ranges::find(passes, name, &UserPass::name);
  return found != passes.end() ? found : nullptr;
}

// Layouts wait for `decompose`. Inferring any would compile decompositions that no call may reach.
void simplify_for_any_layout(ir::Graph& graph, Options options) {
  options.infers_layouts = false;
  run_passes(graph, options,
             {inline_calls, drop_gradient_modes, unroll_loops, propagate_constants});
  shrink(graph, options);
  run_user_passes(PassStage::BeforeSpecializing, graph, options, [](const UserPass& /*pass*/) {});
}

void forget_tensor_facts(ir::Graph& graph) {
  for_each_value(graph, [](ir::Value* value) {
    if (ir::mentions(value->type, ir::TypeKind::Tensor) && ir::constant_of(value) == nullptr) {
      value->type = ir::without_facts(value->type);
    }
  });
}

void check_operator(std::string_view name, const OperatorRegistry& operators) {
  if (operators.find(name) == nullptr && operators.overloads(name).empty()) {
    fail(ErrorKind::Input,
         "there is no operator '{}'; write 'aten::var' for every overload of one, or "
         "'aten::var.correction' for a single overload",
         name);
  }
}

}  // namespace

bool names_operator(llvm::ArrayRef<std::string> names, const ir::Schema& schema) {
  const std::string overload = schema.overload.empty() ? "default" : schema.overload;
  return llvm::is_contained(names, schema.name) ||
         llvm::is_contained(names, schema.name + "." + overload);
}

llvm::ArrayRef<Pass> all_passes() {
  return pass_rows;
}

const Pass* find_pass(std::string_view name) {
  const auto* row = std::ranges::find(pass_rows, name, &Pass::name);
  return row != pass_rows.end() ? row : nullptr;
}

void check_options(const Options& options) {
  for (const std::string& name : options.disabled_passes) {
    if (find_pass(name) == nullptr && find_user_pass(name, options) == nullptr) {
      fail(ErrorKind::Input, "there is no pass '{}'; see taper-opt --list-passes", name);
    }
  }
  for (const std::string& name : options.disabled_rules) {
    if (!llvm::is_contained(peephole_rules(), name)) {
      fail(ErrorKind::Input, "there is no peephole rule '{}'; see taper-opt --list-passes", name);
    }
  }
  for (const std::string& name :
       llvm::concat<const std::string>(options.decompose_only, options.keep, options.lower_to)) {
    if (name != "core" || !llvm::is_contained(options.lower_to, name)) {
      check_operator(name, options.environment.operators);
    }
  }
}

void run_pass(const Pass& pass, ir::Graph& graph, const Options& options) {
  run_watched(pass, graph, options, [&] { pass.run(graph, options); });
}

void run_pass(std::string_view name, ir::Graph& graph, const Options& options) {
  if (const Pass* pass = find_pass(name)) {
    run_pass(*pass, graph, options);
  } else {
    run_user_pass(*find_user_pass(name, options), graph, options);
  }
}

void specialize_inputs(ir::Graph& graph, const Assumptions& arguments) {
  forget_tensor_facts(graph);
  Signature before;
  for (const auto& [input, argument] : llvm::zip_equal(graph.body().inputs(), arguments.examples)) {
    if (argument.kind() == Value::Kind::Tensor) {
      const TensorImpl& tensor = tensor_of(argument);
      input->type = ir::Type::tensor(ir::facts_of(arguments.tensors[before.tensors.size()].layout,
                                                  tensor.device, tensor.is_number));
    }
    before.add(argument);
  }
}

void require_input_types(ir::Graph& graph, const OperatorRegistry& operators) {
  const Operator* require = operators.find("prim::RequireType");
  const auto is_check = [&](const ir::Use& use) { return use.user->schema == require; };
  ir::Builder builder(first_node(graph.body()));
  for (ir::Value* input : graph.body().inputs()) {
    if (input->type.is(ir::TypeKind::Tensor) && input->type.facts() != ir::TensorFacts() &&
        llvm::none_of(input->uses(), is_check)) {
      ir::Value* name = builder.constant(input->name);
      builder.apply(*require, {input, name, builder.constant(ir::print_type(input->type))});
    }
  }
}

void optimize(ir::Graph& graph, const Options& options) {
  forget_tensor_facts(graph);  // IR text may record those of a trace, which a call need not have.
  simplify_for_any_layout(graph, options);
  run_passes(graph, options, {fuse});
}

Specialization specialize(const ir::Graph& region, const Options& options, bool optimizes,
                          llvm::function_ref<const Assumptions&()> assume) {
  Specialization result;
  const Assumptions* assumptions = nullptr;
  const auto run = [&]() -> const ir::Graph& {
    result = taper::specialize(region, options.environment,
                               [&]() -> const Assumptions& { return *(assumptions = &assume()); });
    return *result.graph;
  };
  if (options.around_pass) {
    options.around_pass(*std::ranges::find(pass_rows, &decompose, &Pass::run), run);
  } else {
    run();
  }
  if (optimizes) {
    shrink(*result.graph, options);
    run_user_passes(
        PassStage::AfterSpecializing, *result.graph, options, [&](const UserPass& pass) {
          if (!specialize_again(*result.graph, options.environment, *assumptions)) {
            fail(ErrorKind::Compile,
                 "the pass '{}' left code that needs tensor data or has an effect", pass.name);
          }
        });
  }
  return result;
}

void optimize_and_decompose(ir::Graph& graph, const Options& options) {
  // A call that the inliner has left is past its limit.
  Options after_inlining = options;
  after_inlining.inlines_calls = llvm::is_contained(options.disabled_passes, "inline");

  simplify_for_any_layout(graph, options);
  run_passes(graph, after_inlining, {decompose});
  shrink(graph, options);
  run_user_passes(PassStage::AfterSpecializing, graph, options, [&](const UserPass& /*pass*/) {
    run_passes(graph, after_inlining, {decompose});
  });
  run_passes(graph, options, {fuse});
}

}  // namespace taper::passes
