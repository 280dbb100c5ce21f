#include "backends/cuda/emit.h"

#include <optional>
#include <utility>

#include <fmt/format.h>
#include <llvm/Support/MathExtras.h>

#include "backends/cuda/expressions.h"
#include "backends/cuda/schedule.h"
#include "core/tensor.h"

namespace taper::cuda {
namespace {

// On each multiprocessor. Left to itself, ptxas would rather spill than pass 32 registers.
constexpr int resident_threads = 1024;

using kernel::Axis;
using kernel::AxisSet;
using kernel::Expr;
using kernel::ExprId;
using kernel::ExprKind;
using kernel::Kernel;
using kernel::Stage;
using kernel::Store;

std::string neutral_literal(const Expr& accumulator) {
  std::int64_t bits = 0;
  store_element(accumulator.dtype, reinterpret_cast<std::byte*>(&bits),
                neutral_element(accumulator.opcode, accumulator.dtype));
  return literal(accumulator.dtype, bits);
}

class SourceWriter {
 public:
  SourceWriter(const Kernel& kernel, const Trace& trace, int first_site)
      : kernel_(kernel),
        schedule_(schedule(kernel)),
        index_type_(schedule_.needs_wide_indices ? "int64" : "int"),
        parameters_(kernel, trace, index_type_),
        first_site_(first_site),
        is_defined_(kernel.exprs.size()) {}

  KernelSource write(std::string_view name) && {
    find_row();
    for (std::size_t index = 0; index < kernel_.stages.size(); ++index) {
      write_stage(index);
    }
    finish_row();

    std::string text = fmt::format(
        "extern \"C\" __global__ void __launch_bounds__({}, {}) {}(\n    {}) {{\n{}}}\n",
        schedule_.threads(), resident_threads / schedule_.threads(), name,
        fmt::join(parameters_.declarations(), ",\n    "), body_);
    const Grid grid = schedule_.grid(kernel_);
    const std::int64_t totals = schedule_.scan_span == 0
                                    ? 0
                                    : grid.blocks_x * grid.blocks_y * schedule_.rows_per_block() *
                                          std::ssize(kernel_.stages.front().accumulators);
    return {std::move(text), parameters_.values(), grid, 8 * totals};
  }

 private:
  // Text.

  template <typename... Parts>
  void line(fmt::format_string<Parts...> format, Parts&&... parts) {
    body_.append(2 * depth_, ' ');
    body_ += fmt::format(format, std::forward<Parts>(parts)...) + "\n";
  }

  // What `write_body` defines goes out of scope with the braces.
  void block(const std::string& head, llvm::function_ref<void()> write_body) {
    const std::vector<bool> outside = is_defined_;
    line("{} {{", head);
    ++depth_;
    write_body();
    --depth_;
    line("}}");
    is_defined_ = outside;
  }

  // Threads and loops.

  // Lanes meet at barriers, so a thread with no row repeats the first and stores nothing.
  std::string_view if_real() const {
    return schedule_.lanes > 1 && schedule_.rows_per_block() > 1 ? "is_real && " : "";
  }

  void find_row() {
    const int lanes = schedule_.lanes;
    const int rows_per_block = schedule_.rows_per_block();
    std::string row = fmt::format("{}(blockIdx.x)", index_type_);
    const auto row_count = [&] {
      return parameters_.integer("rows", schedule_.rows.step_count(kernel_));
    };

    if (lanes == 1) {
      line("const {} row = {} * {} + int(threadIdx.x);", index_type_, row, rows_per_block);
      line("if (row >= {}) return;", row_count());
      row = "row";
    } else if (rows_per_block == 1) {
      line("const int lane = threadIdx.x;");
    } else {
      const bool is_along = schedule_.runs_along_rows;
      const int period = is_along ? lanes : rows_per_block;
      line("const int lane = threadIdx.x {} {};", is_along ? '%' : '/', period);
      line("const {} row = {} * {} + int(threadIdx.x {} {});", index_type_, row, rows_per_block,
           is_along ? '/' : '%', period);
      line("const bool is_real = row < {};", row_count());
      row = "(is_real ? row : 0)";
    }
    split_index(row, schedule_.rows, kernel_.rows);
  }

  // Defines the index along each of the nest's axes that is `used`.
  void split_index(std::string flat, const Nest& nest, AxisSet used) {
    // Removes the last digit of `flat`, in the radix `size`, and returns it.
    const auto take = [&](const std::string& name, std::int64_t size) {
      const std::string whole = std::exchange(flat, parameters_.quotient(flat, name, size));
      return fmt::format("({} - {} * {})", whole, flat, parameters_.integer(name, size));
    };
    const std::string within_strip = nest.strip > 0 ? take("strip", nest.strip) : std::string();

    llvm::SmallVector<Axis, 6> order(nest.axes.rbegin(), nest.axes.rend());
    if (nest.strip > 0) {
      std::swap(order[0], order[1]);
    }
    for (const Axis axis : order) {
      const bool is_last = axis == nest.axes.back();
      const int span = is_last ? nest.pack * std::max(nest.strip, 1) : 1;
      std::string index = axis == order.back()
                              ? flat
                              : take(fmt::format("{}{}", span > 1 ? "packs" : "size", axis),
                                     llvm::divideCeilSigned(kernel_.extents[axis].example(), span));
      if (is_last && nest.strip > 0) {
        index = fmt::format("({} * {} + {})", index, nest.strip, within_strip);
      }
      if (kernel::is_subset(kernel::just(axis), used)) {
        line("const {} i{} = {}{};", index_type_, axis, index,
             is_last && nest.pack > 1 ? fmt::format(" * {}", nest.pack) : "");
      }
      if (is_last && nest.strip > 0) {
        line("if (i{} >= {}) return;", axis, size_of(axis));
      }
    }
  }

  std::string size_of(Axis axis) {
    return parameters_.integer(fmt::format("size{}", axis), kernel_.extents[axis].example());
  }

  AxisSet axes_of_accesses(const std::vector<bool>& exprs, llvm::ArrayRef<Store> stores) const {
    AxisSet axes = 0;
    for (const auto& [id, expr] : llvm::enumerate(kernel_.exprs)) {
      if (exprs[id] && expr.has_access()) {
        axes |= kernel_.accesses[expr.immediate].position.axes();
      }
    }
    for (const Store& store : stores) {
      axes |= kernel_.accesses[store.access].position.axes();
    }
    return axes;
  }

  bool is_scan(const Stage& stage) const {
    return llvm::any_of(stage.accumulators,
                        [&](ExprId id) { return kernel_.exprs[id].kind == ExprKind::Scan; });
  }

  void declare_accumulators(const Stage& stage) {
    for (const ExprId id : stage.accumulators) {
      const Expr& expr = kernel_.exprs[id];
      line("{} {}{} = {};", type_name(expr.dtype), expr.kind == ExprKind::Scan ? "total" : "v", id,
           neutral_literal(expr));
    }
  }

  void write_stage(std::size_t index) {
    const Stage& stage = kernel_.stages[index];
    const Nest& nest = schedule_.stages[index];
    const std::vector<ExprId> roots = roots_of(kernel_, stage);
    body_ += '\n';
    define(roots, kernel_.rows);
    declare_accumulators(stage);

    const AxisSet used = axes_of_accesses(kernel_.needed_by(roots, false), stage.stores);
    const std::string steps =
        parameters_.integer(fmt::format("steps{}", index), nest.step_count(kernel_));
    if (is_scan(stage)) {
      return write_scan(stage, nest, used, steps);
    }

    block(fmt::format("for ({} j = {}; {}j < {}; j += {})", index_type_, first_step(), if_real(),
                      steps, step_distance()),
          [&] {
            split_index("j", nest, used | (nest.pack > 1 ? kernel::just(nest.axes.back()) : 0));
            write_step(stage, nest);
          });
    combine_lanes(stage);
  }

  void write_scan(const Stage& stage, const Nest& nest, AxisSet used, const std::string& steps) {
    const bool is_split = schedule_.scan_span > 0;
    if (is_split) {
      parameters_.split_scan();
      const std::string span = parameters_.integer("span", schedule_.scan_span);
      line("const {0} begin = blockIdx.y * {0}({1});", index_type_, span);
      line("const {0} end = minimum<{0}>(begin + {1}, {2});", index_type_, span, steps);
      start_after_earlier_parts(stage);
    }

    const std::string end = is_split ? "end" : steps;
    in_turns(is_split ? "begin" : "0", end, [&] {
      split_index(fmt::format("(j < {} ? j : 0)", end), nest, used);
      define(roots_of(kernel_, stage), kernel_.rows | stage.axes);
      block(fmt::format("if ({}{}j < {})", is_split ? "is_last && " : "", if_real(), end),
            [&] { write_stores(stage.stores); });
    });

    if (is_split) {
      block(fmt::format("if (!is_last && {} == 0)", lane()), [&] {
        for (const ExprId id : stage.accumulators) {
          line("{} = total{};", total_of_part(stage, id, "blockIdx.y"), id);
        }
      });
    }
  }

  void start_after_earlier_parts(const Stage& stage) {
    line("const int earlier = is_last ? blockIdx.y : 0;");
    in_turns("0", "earlier", [&] {
      for (const ExprId id : stage.accumulators) {
        const std::string total =
            fmt::format("j < earlier ? {} : {}", total_of_part(stage, id, "j"),
                        neutral_literal(kernel_.exprs[id]));
        line("{};", scan_step(id, total));
      }
    });
  }

  // Every lane takes part in every turn. Those past the end come last, and so add to nothing.
  void in_turns(const std::string& begin, const std::string& end, llvm::function_ref<void()> body) {
    block(fmt::format("for ({0} j = {1} + {2}; j - {2} < {3}; j += {4})", index_type_, begin,
                      lane(), end, schedule_.lanes),
          body);
  }

  // Each is in a cell of 8 bytes.
  std::string total_of_part(const Stage& stage, ExprId id, std::string_view part) const {
    return fmt::format(
        "*reinterpret_cast<{}*>(totals + (({} * gridDim.x + blockIdx.x) * {} + threadIdx.x / {}) * "
        "{} + {})",
        type_name(kernel_.exprs[id].dtype), part, schedule_.rows_per_block(), schedule_.lanes,
        stage.accumulators.size(), llvm::find(stage.accumulators, id) - stage.accumulators.begin());
  }

  std::string scan_step(ExprId id, const std::string& term) const {
    const Expr& expr = kernel_.exprs[id];
    return schedule_.lanes == 1
               ? fmt::format("total{0} = {1}<{2}>(total{0}, {3})", id, combiner_name(expr.opcode),
                             type_name(expr.dtype), term)
               : fmt::format("scan_along{}({}, total{})", collective_arguments(expr), term, id);
  }

  void combine_lanes(const Stage& stage) {
    for (const ExprId id : stage.accumulators) {
      if (schedule_.lanes > 1) {
        line("v{0} = reduce_{1}{2}(v{0});", id, schedule_.runs_along_rows ? "along" : "across",
             collective_arguments(kernel_.exprs[id]));
      }
      is_defined_[id] = true;
    }
  }

  // The parts of a split reduction are the grid's second axis, and they take turns as lanes do.
  std::string first_step() const {
    return kernel_.parts > 1 ? fmt::format("blockIdx.y * {} + {}", schedule_.lanes, lane())
                             : lane();
  }
  std::string lane() const { return schedule_.lanes > 1 ? "lane" : "0"; }
  std::string step_distance() const {
    return fmt::format("{}{}", kernel_.parts > 1 ? "gridDim.y * " : "", schedule_.lanes);
  }

  std::string collective_arguments(const Expr& expr) const {
    return fmt::format("<{}, {}, {}>", schedule_.lanes, type_name(expr.dtype),
                       combiner_name(expr.opcode));
  }

  void finish_row() {
    if (kernel_.stores.empty()) {
      return;
    }
    const Stage rest{.axes = 0, .stores = kernel_.stores};
    body_ += '\n';
    if (schedule_.lanes == 1) {
      return write_step(rest, schedule_.rows);
    }
    if (!kernel_.stages.back().stores.empty()) {
      line("__syncthreads();");  // Other lanes may still be reading what is about to be replaced.
    }
    block(fmt::format("if ({}lane == 0)", if_real()), [&] { write_step(rest, schedule_.rows); });
  }

  // One step of a nest.

  void write_step(const Stage& stage, const Nest& nest) {
    if (nest.pack > 1) {
      return write_packed_step(stage, nest);
    }
    write_element(stage);
  }

  void write_element(const Stage& stage) {
    define(roots_of(kernel_, stage), kernel_.rows | stage.axes);
    for (const ExprId id : stage.accumulators) {
      if (const Expr& expr = kernel_.exprs[id]; expr.kind == ExprKind::Reduce) {
        line("v{0} = {1}(v{0}, {2});", id, combiner_name(expr.opcode), operand(expr.operands[0]));
      }
    }
    write_stores(stage.stores);
  }

  void write_packed_step(const Stage& stage, const Nest& nest) {
    const Axis axis = nest.axes.back();
    const std::vector<ExprId> roots = roots_of(kernel_, stage);
    define(roots, (kernel_.rows | stage.axes) & ~kernel::just(axis));
    if (kernel_.extents[axis] % nest.pack == 0) {
      line("constexpr int count = {};", nest.pack);
    } else {
      line("const int count = minimum<{}>({}, {} - i{});", index_type_, nest.pack, size_of(axis),
           axis);
    }

    const std::vector<bool> is_needed = kernel_.needed_by(roots, false);
    for (const auto& [id, expr] : llvm::enumerate(kernel_.exprs)) {
      if (is_needed[id] && expr.kind == ExprKind::Load && is_packed(expr, axis)) {
        line("const auto pack{} = load<{}>(&{}, count);", id, nest.pack, element(expr.immediate));
      }
    }
    const auto packed_stores = llvm::make_filter_range(
        stage.stores, [&](const Store& store) { return is_packed(store, axis); });
    for (const Store& store : packed_stores) {
      line("Pack<{}, {}> result{} = {{}};", stored_type_name(kernel_.exprs[store.value].dtype),
           nest.pack, store.access);
    }

    body_ += "#pragma unroll\n";
    pack_axis_ = axis;
    block(fmt::format("for (int k = 0; k < {}; ++k)", nest.pack), [&] {
      line("if (k >= count) continue;");
      write_element(stage);
    });
    pack_axis_.reset();

    for (const Store& store : packed_stores) {
      line("store(&{}, result{}, count);", element(store.access), store.access);
    }
  }

  bool is_packed(const Expr& load, Axis axis) const {
    return load.operands.empty() && kernel_.accesses[load.immediate].position.stride(axis) == 1;
  }
  bool is_packed(const Store& store, Axis axis) const {
    return store.offset == kernel::no_expr &&
           kernel_.accesses[store.access].position.stride(axis) == 1;
  }

  void write_stores(llvm::ArrayRef<Store> stores) {
    for (const Store& store : stores) {
      if (pack_axis_ && is_packed(store, *pack_axis_)) {
        line("result{}.at[k] = {};", store.access, operand(store.value));
        continue;
      }
      std::string further = store.offset == kernel::no_expr ? "" : operand(store.offset);
      if (kernel_.parts > 1) {
        further =
            "blockIdx.y * " + parameters_.integer("part_stride", kernel_.part_stride.example());
      }
      line("{} = {};", element(store.access, further), operand(store.value));
    }
  }

  // Values.

  // Defines what the roots need, as far as it varies along no axes but these.
  void define(llvm::ArrayRef<ExprId> roots, AxisSet axes) {
    const std::vector<bool> is_needed = kernel_.needed_by(roots, false);
    for (const auto& [id, expr] : llvm::enumerate(kernel_.exprs)) {
      if (is_needed[id] && !is_defined_[id] && expr.kind != ExprKind::Constant &&
          kernel::is_subset(expr.axes, axes)) {
        line("const {} v{} = {};", type_name(expr.dtype), id, value(id));
        is_defined_[id] = true;
      }
    }
  }

  std::string operand(ExprId id) const {
    const Expr& expr = kernel_.exprs[id];
    return expr.kind == ExprKind::Constant ? literal(expr.dtype, expr.immediate)
                                           : fmt::format("v{}", id);
  }

  std::string value(ExprId id) {
    const Expr& expr = kernel_.exprs[id];
    llvm::SmallVector<std::string, 3> operands;
    for (const ExprId source : expr.operands) {
      operands.push_back(operand(source));
    }

    switch (expr.kind) {
      case ExprKind::Index:
        return position(expr.immediate, "", "int64");
      case ExprKind::Load:
        if (pack_axis_ && is_packed(expr, *pack_axis_)) {
          return fmt::format("pack{}.at[k]", id);
        }
        return element(expr.immediate, operands.empty() ? "" : operands[0]);
      case ExprKind::Check:
        return fmt::format("check({}, {}, {})", operands[0], operands[1],
                           parameters_.fault_site(first_site_, checks_before(id)));
      case ExprKind::Scan:
        return scan_step(id, operands[0]);
      default:
        return spell(expr, kernel_.exprs[expr.operands.back()].dtype, operands);
    }
  }

  int checks_before(ExprId id) const {
    return std::ranges::count(llvm::ArrayRef(kernel_.exprs).take_front(id), ExprKind::Check,
                              &Expr::kind);
  }

  // A value that comes from the host is one element, so any index into it is 0.
  std::string element(std::size_t access, const std::string& further = "") {
    const std::string memory = parameters_.memory(access);
    return parameters_.is_by_value(access)
               ? memory
               : fmt::format("{}[{}]", memory, position(access, further));
  }

  std::string position(std::size_t access, const std::string& further, std::string_view type = {}) {
    const kernel::Affine& affine = kernel_.accesses[access].position;
    std::vector<std::string> terms;
    for (const Axis axis : kernel::axes_in(affine.axes())) {
      const std::string index =
          fmt::format(fmt::runtime(axis == pack_axis_ ? "(i{} + k)" : "i{}"), axis);
      const std::string stride = parameters_.integer(fmt::format("stride{}_{}", access, axis),
                                                     affine.stride(axis).example(), type);
      terms.push_back(stride == "1" ? index : fmt::format("{} * {}", index, stride));
    }
    if (affine.offset != 0) {
      terms.push_back(
          parameters_.integer(fmt::format("offset{}", access), affine.offset.example(), type));
    }
    if (!further.empty()) {
      terms.push_back(further);
    }
    return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
  }

  const Kernel& kernel_;
  const Schedule schedule_;
  const std::string_view index_type_;
  Parameters parameters_;
  const int first_site_;

  std::string body_;
  std::size_t depth_ = 1;
  std::vector<bool> is_defined_;
  std::optional<Axis> pack_axis_;  // Set inside the loop over a pack's elements.
};

}  // namespace

KernelSource emit(const Kernel& kernel, const Trace& trace, int first_site, std::string_view name) {
  return SourceWriter(kernel, trace, first_site).write(name);
}

}  // namespace taper::cuda
