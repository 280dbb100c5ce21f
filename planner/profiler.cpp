#include "planner/profiler.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/cuda/gpu.h"

namespace taper {
namespace {

double bytes_in(const SizedLayout& sized) {
  const Layout layout = sized.example();
  const Span span = span_of(layout);
  return static_cast<double>(std::min(layout.numel(), span.end - span.begin) *
                             element_size(layout.dtype));
}

// Each element counts once if it is read and once if it is written, however often that is.
double traffic_of(const Trace& trace, const kernel::Kernel& kernel) {
  std::map<std::pair<StepId, bool>, double> touched;
  const auto touch = [&](std::size_t index, kernel::AxisSet axes, bool is_store) {
    const kernel::Access& access = kernel.accesses[index];
    double& bytes = touched[{access.step, is_store}];
    bytes += static_cast<double>(kernel.count(axes) * element_size(access.dtype));
    bytes = std::min(bytes, bytes_in(trace.steps[access.step].layout));
  };
  for (const kernel::Expr& expr : kernel.exprs) {
    if (expr.kind == kernel::ExprKind::Load) {
      touch(expr.immediate, expr.axes, false);
    }
  }
  std::vector<kernel::Store> stores = kernel.stores;
  for (const kernel::Stage& stage : kernel.stages) {
    llvm::append_range(stores, stage.stores);
  }
  for (const kernel::Store& store : stores) {
    touch(store.access, store.axes, true);
  }

  double total = 0;
  for (const auto& [memory, bytes] : touched) {
    total += bytes;
  }
  return total;
}

// A multiply and an add count as two. It is 0 for any step but a product.
double operations_of(const Step& step, const SizedLayout& result) {
  const auto count = [](Size size) { return static_cast<double>(size.example()); };
  switch (step.kind == StepKind::Call ? step.details->callee->library_call->routine
                                      : Routine::External) {
    case Routine::Matmul:
      return 2 * count(result.numel()) * count(step.operands[0].sizes.back());
    case Routine::Convolution: {
      const SizedLayout& walked =
          ConvolutionArguments(step.details->arguments).transposed ? step.operands[0] : result;
      return 2 * count(walked.numel()) / count(walked.sizes[1]) * count(step.operands[1].numel());
    }
    case Routine::Attention:
      return 2 * (count(step.operands[0].numel()) + count(result.numel())) *
             count(step.operands[1].sizes[2]);
    default:
      return 0;
  }
}

// The kernel's extents, and the steps that are likeliest to take its time.
std::string summary_of(const Trace& trace, const kernel::Kernel& kernel) {
  std::vector<std::string> names;
  for (const StepId id : kernel.steps) {
    const Step& step = trace.steps[id];
    const bool is_notable = step.kind != StepKind::Elementwise || kernel::cost_of(step.opcode) > 1;
    if (is_notable && !llvm::is_contained(names, name_of(step))) {
      names.push_back(name_of(step));
    }
  }
  return fmt::format("{} {}", format_shape(kernel.extents),
                     names.empty() ? "elementwise" : fmt::to_string(fmt::join(names, ", ")));
}

}  // namespace

std::string source_lines(const Trace& trace, llvm::ArrayRef<StepId> steps) {
  const Source* source = nullptr;
  std::vector<int> lines;
  for (const StepId id : llvm::reverse(steps)) {
    const Location* location = trace.steps[id].location;
    const Location place = location != nullptr ? user_location(*location) : Location();
    if (place && (source == nullptr || source == place.source.get())) {
      source = place.source.get();
      lines.push_back(source->position(place.begin).line);
    }
  }
  if (source == nullptr) {
    return file_and_line({});
  }
  const auto [first, last] = std::ranges::minmax(lines);
  return first == last ? fmt::format("{}:{}", source->name(), first)
                       : fmt::format("{}:{}-{}", source->name(), first, last);
}

class Profiler::TimedCode : public Code {
 public:
  TimedCode(std::shared_ptr<const Code> code, std::mutex& mutex, Totals& totals, Totals each,
            Device device)
      : code_(std::move(code)), mutex_(mutex), totals_(totals), each_(each), device_(device) {}

  void run(std::byte* const* addresses, const std::int64_t* parameters) const override {
    const auto start = std::chrono::steady_clock::now();
    code_->run(addresses, parameters);
    if (device_ == Device::CUDA) {
      cuda::synchronize();
    }
    const auto time = std::chrono::steady_clock::now() - start;
    const std::scoped_lock lock(mutex_);
    totals_ = {totals_.time + time, totals_.launches + 1, totals_.bytes + each_.bytes,
               totals_.operations + each_.operations};
  }

 private:
  std::shared_ptr<const Code> code_;
  std::mutex& mutex_;
  Totals& totals_;
  Totals each_;
  Device device_;
};

std::shared_ptr<const Code> Profiler::timed(const Trace& trace, const Launch& launch) {
  llvm::SmallVector<StepId> steps;
  std::vector<std::string> summaries;
  double bytes = 0;
  double operations = 0;
  if (launch.step) {
    const Step& own = trace.steps[steps.emplace_back(*launch.step)];
    const SizedLayout& result =
        own.kind == StepKind::Call ? trace.steps[*launch.step + 1].layout : own.layout;
    bytes = own.is_write() ? 0 : bytes_in(result);
    operations = operations_of(own, result);
    for (const View& operand : own.operands) {
      bytes += bytes_in(operand);
    }
    summaries.push_back(fmt::format("{} {}", format_shape(result.sizes), name_of(own)));
  }
  if (launch.kernel != nullptr) {
    llvm::append_range(steps, launch.kernel->steps);
    summaries.push_back(summary_of(trace, *launch.kernel));
    bytes += traffic_of(trace, *launch.kernel);
  }
  if (steps.empty()) {
    return launch.code;
  }

  const std::scoped_lock lock(mutex_);
  Totals& totals =
      totals_[{source_lines(trace, steps), fmt::to_string(fmt::join(summaries, ", then "))}];
  return std::make_shared<TimedCode>(launch.code, mutex_, totals,
                                     Totals{.bytes = bytes, .operations = operations},
                                     trace.steps[steps.back()].device);
}

void Profiler::reset() {
  const std::scoped_lock lock(mutex_);
  for (auto& [label, totals] : totals_) {
    totals = {};
  }
}

std::string Profiler::table(std::int64_t calls) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::pair<Label, Totals>> rows(totals_.begin(), totals_.end());
  std::erase_if(rows, [](const auto& row) { return row.second.launches == 0; });
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.time; });

  double whole = 0;
  std::size_t width = std::string_view("source").size();
  for (const auto& [label, totals] : rows) {
    whole += totals.time.count();
    width = std::max(width, label.first.size());
  }

  std::string text = fmt::format("{:>10} {:>6} {:>8} {:>8} {:>8}  {:{}}  {}\n", "us a call",
                                 "share", "GB/s", "GFLOP/s", "launches", "source", width, "kernel");
  for (const auto& [label, totals] : rows) {
    const double time = totals.time.count();
    const auto count = static_cast<double>(calls);
    text += fmt::format(
        "{:10.2f} {:5.1f}% {:8.1f} {:>8} {:8g}  {:{}}  {}\n", time / count, 100 * time / whole,
        totals.bytes / time / 1000,
        totals.operations > 0 ? fmt::format("{:.1f}", totals.operations / time / 1000) : "-",
        static_cast<double>(totals.launches) / count, label.first, width, label.second);
  }
  return text;
}

}  // namespace taper
