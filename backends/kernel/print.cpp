#include "backends/kernel/print.h"

#include <fmt/format.h>

#include "core/format.h"
#include "core/tensor.h"

namespace taper::kernel {
namespace {

class KernelPrinter {
 public:
  KernelPrinter(const Kernel& kernel, const Trace& trace)
      : kernel_(kernel), trace_(trace), is_printed_(kernel.exprs.size()) {}

  std::string print() && {
    std::vector<ExprId> roots = roots_of(kernel_.stores);
    for (const Stage& stage : kernel_.stages) {
      llvm::append_range(roots, roots_of(kernel_, stage));
    }
    values(roots, 0);

    open_loops(kernel_.rows, "parallel for");
    for (const Stage& stage : kernel_.stages) {
      print_stage(stage);
    }
    stores(kernel_.stores, kernel_.rows);
    return std::move(text_);
  }

 private:
  void line(std::string_view text) { text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, text); }

  void open_loops(AxisSet axes, std::string_view keyword) {
    std::vector<std::string> loops;
    for (const Axis axis : axes_in(axes)) {
      loops.push_back(fmt::format("i{} < {}", axis, kernel_.extents[axis]));
    }
    if (!loops.empty()) {
      line(fmt::format("{} {}:", keyword, fmt::join(loops, ", ")));
      ++depth_;
    }
  }

  void print_stage(const Stage& stage) {
    const std::vector<ExprId> roots = roots_of(kernel_, stage);
    values(roots, kernel_.rows);
    const std::vector<bool> outside = is_printed_;

    open_loops(stage.axes,
               kernel_.parts > 1 ? fmt::format("in {} parts for", kernel_.parts) : "for");
    for (const ExprId id : stage.accumulators) {
      const Expr& expr = kernel_.exprs[id];
      values(expr.operands, kernel_.rows | stage.axes);
      line(fmt::format("v{}: {} {}= {}", id, name_of(expr.dtype), primitive_of(expr.opcode).name(),
                       operand(expr.operands[0])));
      is_printed_[id] = true;
    }
    stores(stage.stores, kernel_.rows | stage.axes);
    --depth_;

    is_printed_ = outside;
    for (const ExprId id : stage.accumulators) {
      is_printed_[id] = true;
    }
  }

  void stores(llvm::ArrayRef<Store> list, AxisSet bound) {
    values(roots_of(list), bound);
    for (const Store& store : list) {
      line(fmt::format("{} = {}", element(store.access, store.offset), operand(store.value)));
    }
  }

  // Prints those of the values behind the roots that can be computed by now.
  void values(llvm::ArrayRef<ExprId> roots, AxisSet bound) {
    const std::vector<bool> is_needed = kernel_.needed_by(roots, false);
    for (ExprId id = 0; id < kernel_.exprs.size(); ++id) {
      const Expr& expr = kernel_.exprs[id];
      if (is_needed[id] && !is_printed_[id] && !expr.accumulates() && is_subset(expr.axes, bound) &&
          llvm::all_of(expr.operands, [&](ExprId operand) { return is_printed_[operand]; })) {
        is_printed_[id] = true;
        if (expr.kind != ExprKind::Constant) {
          line(fmt::format("v{}: {} = {}", id, name_of(expr.dtype), definition(expr)));
        }
      }
    }
  }

  std::string operand(ExprId id) const {
    const Expr& expr = kernel_.exprs[id];
    return expr.kind == ExprKind::Constant
               ? repr(load_element(expr.dtype, reinterpret_cast<const std::byte*>(&expr.immediate)))
               : fmt::format("v{}", id);
  }

  std::string definition(const Expr& expr) const {
    if (expr.has_access()) {
      return element(expr.immediate, expr.operands.empty() ? no_expr : expr.operands[0]);
    }
    std::vector<std::string> operands;
    for (const ExprId id : expr.operands) {
      operands.push_back(operand(id));
    }
    return fmt::format(
        "{}({})", expr.kind == ExprKind::Bitcast ? "bitcast" : primitive_of(expr.opcode).name(),
        fmt::join(operands, ", "));
  }

  std::string element(std::size_t index, ExprId offset) const {
    const Access& access = kernel_.accesses[index];
    std::vector<std::string> terms;
    for (const Axis axis : axes_in(access.position.axes())) {
      const std::string stride = to_string(access.position.stride(axis));
      const bool is_sum = stride.find(' ') != std::string::npos;
      terms.push_back(stride == "1" ? fmt::format("i{}", axis)
                      : is_sum      ? fmt::format("({})*i{}", stride, axis)
                                    : fmt::format("{}*i{}", stride, axis));
    }
    if (offset != no_expr) {
      terms.push_back(operand(offset));
    }
    if (access.position.offset != 0 || terms.empty()) {
      terms.push_back(to_string(access.position.offset));
    }

    const std::string position = fmt::to_string(fmt::join(terms, " + "));
    if (access.step == Access::no_memory) {
      return fmt::format("index({})", position);
    }
    const Step& step = trace_.steps[access.step];
    const std::string name = memory_name(trace_, access.step);
    return step.kind == StepKind::Number && step.layout.dtype == access.dtype
               ? name
               : fmt::format("{}[{}]", name, position);
  }

  const Kernel& kernel_;
  const Trace& trace_;
  std::vector<bool> is_printed_;
  std::string text_;
  int depth_ = 1;
};

}  // namespace

std::string print(const Kernel& kernel, const Trace& trace) {
  return KernelPrinter(kernel, trace).print();
}

std::string memory_name(const Trace& trace, StepId id) {
  const Step& step = trace.steps[id];
  if (step.kind == StepKind::Number && step.slot == no_slot) {
    return fmt::format("argument({})", step.size ? to_string(*step.size) : repr(step.value));
  }
  if (step.slot != no_slot) {
    return fmt::format("{}{}", name_of(step), step.slot);
  }
  return fmt::format("{}{}", step.kind == StepKind::Input ? "constant" : "t", id);
}

}  // namespace taper::kernel
