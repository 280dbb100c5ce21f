#include "driver/inspect.h"

#include <utility>

#include <fmt/format.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/GraphWriter.h>

#include "backends/cuda/emit.h"
#include "backends/kernel/print.h"
#include "driver/jit.h"
#include "planner/planner.h"

namespace taper {
namespace {

// Writes down each trace that the planner fuses.
class KernelListing {
 public:
  KernelListing(KernelFormat format, cpu::Compiler& compiler)
      : format_(format), compiler_(compiler) {}

  void add_on_gpu(Trace trace, const Planner& planner) {
    for (Step& step : trace.steps) {
      step.device = step.kind == StepKind::Number ? Device::CPU : Device::CUDA;
    }
    add(trace, planner.fuse_for_devices(trace));
  }

  void add(const Trace& trace, llvm::ArrayRef<Group> groups) {
    for (const Group& group : groups) {
      if (format_ == KernelFormat::Dot) {
        add_cluster(trace, group);
        continue;
      }
      const StepId root = group.roots.front();
      if (group.kernels.empty() || group.epilogue) {
        add_heading(fmt::format("call {}{}", name_of(trace.steps[root]),
                                group.epilogue ? ", then on each block" : ""),
                    source_lines(trace, root));
        text_ += group.epilogue ? "" : "\n";
      }
      for (const kernel::Kernel& kernel : group.kernels) {
        add_heading(fmt::format("kernel {}:", kernel_count_), source_lines(trace, kernel.steps));
        add_body(kernel, trace);
        ++kernel_count_;
      }
    }
    last_node_of_.clear();
  }

  std::string finish() && {
    if (format_ == KernelFormat::Dot) {
      return fmt::format("digraph plans {{\n  node [shape=box];\n{}{}}}\n", text_, edges_);
    }
    if (!machine_kernels_.empty()) {
      llvm::SmallVector<cpu::ScheduledKernel, 0> scheduled;
      for (const kernel::Kernel& kernel : machine_kernels_) {
        scheduled.push_back({kernel, cpu::schedule(kernel, compiler_.target())});
      }
      using Output = cpu::Compiler::Output;
      text_ += compiler_.compile(scheduled,
                                 format_ == KernelFormat::LLVM ? Output::LLVM : Output::Assembly);
    }
    return format_ == KernelFormat::CUDA ? std::string(cuda::source_file("prelude.cuh")) + text_
                                         : std::move(text_);
  }

 private:
  std::string_view comment_mark() const {
    switch (format_) {
      case KernelFormat::LLVM:
        return "; ";
      case KernelFormat::Assembly:
        return "# ";
      case KernelFormat::CUDA:
        return "// ";
      default:
        return "";
    }
  }

  // A file's name must not end the comment, nor join the next line to it.
  void add_heading(const std::string& title, std::string place) {
    std::ranges::replace_if(place, [](char c) { return c == '\\' || (c >= 0 && c < ' '); }, '?');
    text_ += fmt::format("{}{}  # {}\n", comment_mark(), title, place);
  }

  void add_body(const kernel::Kernel& kernel, const Trace& trace) {
    if (format_ == KernelFormat::Kernel) {
      text_ += kernel::print(kernel, trace) + '\n';
    } else if (format_ == KernelFormat::CUDA) {
      text_ += cuda::emit(cuda::with_fixed_sizes(kernel), trace, 1,
                          fmt::format("kernel{}", kernel_count_))
                   .text +
               '\n';
    } else {
      machine_kernels_.push_back(kernel);
      algebras_.push_back(trace.algebra);
    }
  }

  int add_node(const std::string& label, std::string_view attributes = "") {
    text_ += fmt::format("    n{} [label=\"{}\"{}];\n", node_count_, llvm::DOT::EscapeString(label),
                         attributes);
    return node_count_++;
  }

  // The group's roots and what they inline. A step that two kernels compute is drawn in each.
  void add_cluster(const Trace& trace, const Group& group) {
    const std::string title =
        group.kernels.empty() ? "library call" : fmt::format("kernel {}", kernel_count_++);
    text_ += fmt::format("  subgraph cluster_{} {{\n    label=\"{}\";\n", node_count_, title);
    llvm::DenseMap<StepId, int> nodes;
    for (const StepId root : group.roots) {
      const int node = draw(trace, root, nodes);
      const Step& step = trace.steps[root];
      last_node_of_[step.is_write() ? step.operands[0].step : root] = node;
    }
    text_ += "  }\n";
  }

  int draw(const Trace& trace, StepId id, llvm::DenseMap<StepId, int>& nodes) {
    const Step& step = trace.steps[id];
    if (step.kind == StepKind::CallResult && !last_node_of_.contains(id)) {
      id = step.operands[0].step;
    }
    for (const auto* known : {&last_node_of_, &nodes}) {
      if (const auto found = known->find(id); found != known->end()) {
        return found->second;
      }
    }

    const bool is_source = step.kind <= StepKind::Empty;
    const std::string name = is_source ? kernel::memory_name(trace, id) : name_of(step);
    const std::string type =
        fmt::format("\n{}{}", name_of(step.layout.dtype), format_shape(step.layout.sizes));
    const int node = add_node(step.kind == StepKind::Call ? name : name + type,
                              is_source ? ", shape=plain" : "");
    for (const View& operand : step.operands) {
      const int source = draw(trace, operand.step, nodes);
      edges_ += fmt::format("  n{} -> n{};\n", source, node);
    }
    return nodes[id] = node;
  }

  KernelFormat format_;
  cpu::Compiler& compiler_;
  std::string text_;
  std::string edges_;  // Apart, since an edge inside a cluster would pull both ends into it.
  std::vector<kernel::Kernel> machine_kernels_;  // They make one module, after all the headings.
  std::vector<std::shared_ptr<SizeAlgebra>> algebras_;  // Of their sizes.
  int kernel_count_ = 0;
  int node_count_ = 0;
  llvm::DenseMap<StepId, int> last_node_of_;  // For each step whose memory a group has written.
};

}  // namespace

std::string describe_kernels(std::unique_ptr<ir::Graph> graph, llvm::ArrayRef<Value> earlier,
                             llvm::ArrayRef<Value> arguments, const passes::Options& passes,
                             KernelFormat format) {
  Jit executor(passes, {.print = [](std::string_view /*line*/) {}});
  const Program& program = executor.load(std::move(graph));
  if (!earlier.empty()) {
    executor.run(program, earlier, {});
  }
  Planner& planner = executor.planner();
  KernelListing listing(format, planner.compiler());
  if (format == KernelFormat::CUDA) {
    planner.trace_observer = [&](const Trace& trace) { listing.add_on_gpu(trace, planner); };
  } else {
    planner.observer = [&](const Trace& trace, llvm::ArrayRef<Group> groups) {
      listing.add(trace, groups);
    };
  }
  executor.run(program, arguments, {});
  return std::move(listing).finish();
}

}  // namespace taper
