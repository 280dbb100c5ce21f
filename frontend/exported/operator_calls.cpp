#include "frontend/exported/operator_calls.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <llvm/ADT/StringExtras.h>

#include "frontend/archive/zip_reader.h"
#include "frontend/exported/scalars.h"
#include "frontend/scope/dialect.h"

namespace taper::frontend {
namespace {

// Under `torch.autocast` these round their operands to the dtype of their result. The graph leaves
// that out, but records the dtype.
constexpr llvm::StringLiteral autocast_products =
    "_convolution _native_multi_head_attention addbmm addmm addmv addr baddbmm bmm chain_matmul "
    "conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d conv_transpose3d convolution "
    "einsum gru gru_cell linalg_multi_dot linalg_vecdot linear lstm lstm_cell matmul mm mv prelu "
    "rnn_relu rnn_relu_cell rnn_tanh rnn_tanh_cell scaled_dot_product_attention tensordot";

// These give nothing. As operators they would put their operands into a plan.
using StatementOperator = std::pair<std::string_view, std::string_view>;
constexpr auto statement_operators = std::to_array<StatementOperator>({
    {"aten._assert_async", "assert_async"},
    {"aten._assert_scalar", "assert_scalar"},
    {"aten._assert_tensor_metadata", "assert_tensor_metadata"},
    {"aten._linalg_check_errors", "linalg_check_errors"},
    {"aten._print", "print_line"},
    {"aten.sym_constrain_range", "sym_constrain_range"},
    {"aten.sym_constrain_range_for_size", "sym_constrain_range_for_size"},
});

void assign_outputs(const GraphContext& context, llvm::ArrayRef<Json> outputs, std::string value) {
  const std::string_view kind = outputs.size() == 1 ? outputs.front().tagged().first : "";
  if (kind.starts_with("as_sym_") && !kind.ends_with('s')) {
    value = fmt::format("{}({})", annotation_of_argument(outputs.front()), value);
  }
  std::vector<std::string> targets;
  for (const Json& output : outputs) {
    targets.push_back(context.values.declare(output, context.code));
  }
  context.code.line("{}{}{}", llvm::join(targets, ", "), targets.empty() ? "" : " = ", value);
}

class OperatorCall {
 public:
  OperatorCall(const GraphContext& context, const Json& target, llvm::ArrayRef<Json> outputs)
      : context_(context), outputs_(outputs) {
    llvm::StringRef(target.text()).split(parts_, '.');
    if (parts_.size() != 5 || !llvm::all_of(parts_, is_identifier)) {
      target.refuse("the name of an operator");
    }
    op_ = context.operators.find(
        fmt::format("{}::{}.{}", parts_[2].str(), name().str(), parts_[4].str()));
    dtype_ = context.is_autocast ? autocast_dtype() : std::nullopt;
  }

  // One with no keyword is positional.
  void add(std::string_view keyword, const std::string& value) {
    if (!keyword.empty() && !is_identifier(keyword)) {
      fail_damaged("a parameter's name is no identifier");
    }
    arguments_.push_back(keyword.empty() ? value : fmt::format("{}={}", keyword, value));
  }

  void add(const Json& input) {
    const std::string_view keyword = input["name"].text();
    const std::string_view kind = input["arg"].tagged().first;
    std::string text = context_.values.spell(input["arg"]);
    if (dtype_ && (kind == "as_tensor" || kind == "as_tensors")) {
      text = fmt::format("taper.exported.autocast({}, {})", text, Value(*dtype_).to_int());
    } else if (!kind.ends_with("tensor") && kind != "as_none" && takes_tensor(keyword)) {
      text = fmt::format("ops.prims.number({})", text);
    }
    add(keyword, text);
  }

  void write() const {
    const std::string packet = (parts_[2] + "." + name()).str();
    const auto* row = std::ranges::find(statement_operators, packet, &StatementOperator::first);
    const std::string callee = row != statement_operators.end()
                                   ? fmt::format("taper.exported.{}", row->second)
                                   : llvm::join(llvm::drop_begin(parts_), ".");
    assign_outputs(context_, outputs_, fmt::format("{}({})", callee, llvm::join(arguments_, ", ")));
  }

 private:
  llvm::StringRef name() const { return parts_[3]; }

  bool takes_tensor(std::string_view keyword) const {
    return op_ != nullptr && llvm::any_of(op_->parameters, [&](const ir::Parameter& parameter) {
             return parameter.name == keyword &&
                    ir::without_none(parameter.type).is(ir::TypeKind::Tensor);
           });
  }

  // The operators that autocast widens give float32. Any other that does so loses nothing by it.
  std::optional<DType> autocast_dtype() const {
    if (outputs_.empty() || outputs_.front().tagged().first != "as_tensor" ||
        name().ends_with("_")) {
      return std::nullopt;
    }
    const DType dtype =
        read_dtype(context_.graph["tensor_values"][name_of_argument(outputs_.front())]["dtype"]);
    const bool narrows =
        is_half(dtype) && llvm::is_contained(llvm::split(autocast_products, ' '), name());
    const bool widens = dtype == DType::Float32 && name() != "view";
    return narrows || widens ? std::optional(dtype) : std::nullopt;
  }

  const GraphContext& context_;
  llvm::ArrayRef<Json> outputs_;
  llvm::SmallVector<llvm::StringRef, 5> parts_;  // Of `torch.ops.aten.add.Tensor`.
  const Operator* op_ = nullptr;
  std::optional<DType> dtype_;
  std::vector<std::string> arguments_;
};

void write_operator(const GraphContext& context, const Json& target, llvm::ArrayRef<Json> inputs,
                    llvm::ArrayRef<Json> outputs) {
  OperatorCall call(context, target, outputs);
  for (const Json& input : inputs) {
    call.add(input);
  }
  call.write();
}

// (token, operator, arguments...) gives (token, results...). The token only keeps the order.
void write_with_effects(const GraphContext& context, llvm::ArrayRef<Json> inputs,
                        llvm::ArrayRef<Json> outputs) {
  if (inputs.size() < 2 || outputs.empty()) {
    fail_damaged("with_effects has no operator");
  }
  context.values.bind(name_of_argument(outputs.front()), "None");
  write_operator(context, inputs[1]["arg"]["as_operator"], inputs.drop_front(2),
                 outputs.drop_front());
}

// A custom operator that writes to its argument `x` gets a view, which `_x_base_index` and the like
// describe, of a copy of one of `_all_bases`. The copies follow its results.
void write_functionalized(const GraphContext& context, llvm::ArrayRef<Json> inputs,
                          llvm::ArrayRef<Json> outputs) {
  std::map<std::string, std::string> given;
  std::vector<std::string> bases;
  for (const Json& input : inputs.drop_front(inputs.empty() ? 0 : 1)) {
    given[std::string(input["name"].text())] = context.values.spell(input["arg"]);
    bases = input["name"].text() == "_all_bases" ? context.values.spell_each(input["arg"]) : bases;
  }
  if (inputs.empty() || outputs.size() < bases.size()) {
    fail_damaged("auto_functionalized_v2 lacks an operator or a result");
  }
  for (const auto [base, output] : llvm::zip(bases, outputs.take_back(bases.size()))) {
    const std::string copy = context.values.declare(output, context.code);
    context.code.line("{} = {}.clone()", copy, std::exchange(base, copy));
  }

  OperatorCall call(context, inputs.front()["arg"]["as_operator"], outputs.drop_back(bases.size()));
  for (const Json& input : inputs.drop_front()) {
    llvm::StringRef name = input["name"].text();
    const auto part = [&](std::string_view suffix) {
      return given[fmt::format("_{}_{}", name.str(), suffix)];
    };
    if (!name.consume_front("_")) {
      call.add(input);
    } else if (name.ends_with("_length")) {
      throw FailsWhenReached{"a custom operator that writes to a list of tensors is not supported"};
    } else if (name.consume_back("_base_index")) {
      const std::string base = fmt::format("({})[{}]", each_with_comma(bases), part("base_index"));
      call.add(name, part("base_index") == "None" ? "None"
                     : !part("slice_dim").empty()
                         ? fmt::format("torch.slice({}, {}, {}, {})", base, part("slice_dim"),
                                       part("slice_start"), part("slice_end"))
                     : !part("size").empty()
                         ? fmt::format("torch.as_strided({}, {}, {}, {})", base, part("size"),
                                       part("stride"), part("storage_offset"))
                         : base);
    }
  }
  call.write();
}

}  // namespace

void write_call(const GraphContext& context, const Json& node) {
  const std::vector<Json> inputs = node["inputs"].items();
  const std::vector<Json> outputs = node["outputs"].items();
  llvm::StringRef target = node["target"].text();
  if (target == "torch.ops.higher_order.with_effects") {
    write_with_effects(context, inputs, outputs);
  } else if (target == "torch.ops.higher_order.auto_functionalized_v2") {
    write_functionalized(context, inputs, outputs);
  } else if (target.consume_front("torch.ops.higher_order.")) {
    throw FailsWhenReached{
        fmt::format("the higher-order operator {} is not supported", target.str())};
  } else if (target.starts_with("torch.ops.")) {
    write_operator(context, node["target"], inputs, outputs);
  } else {
    llvm::SmallVector<std::string> arguments;
    for (const Json& input : inputs) {
      arguments.push_back(context.values.spell(input["arg"]));
    }
    assign_outputs(context, outputs, spell_scalar_call(target, arguments));
  }
}

}  // namespace taper::frontend
