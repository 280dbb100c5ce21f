#include "planner/fusion.h"

#include <algorithm>
#include <utility>

#include <llvm/ADT/SmallSet.h>

#include "backends/kernel/arrange.h"
#include "core/error.h"
#include "planner/placement.h"

namespace taper {
namespace {

using kernel::Domain;

// Concatenations fuse by cutting the domain. Past this many extra pieces, storing one is better.
constexpr std::size_t max_extra_pieces = 6;

constexpr std::size_t max_roots = 16;
constexpr std::size_t max_merged_exprs = 800;
constexpr std::size_t max_look_back = 6;

// A group, with the memory that it touches.
struct Candidate : Group {
  llvm::SmallSet<StepId, 8> reads{};
  llvm::SmallSet<StepId, 4> writes{};
  bool can_merge = false;
};

template <typename Left, typename Right>
bool intersect(const Left& left, const Right& right) {
  return llvm::any_of(left, [&](StepId memory) { return right.contains(memory); });
}

bool is_too_long(const kernel::Kernel& merged) {
  return merged.exprs.size() > max_merged_exprs ||
         llvm::any_of(kernel::reduction_depths(merged),
                      [](int depth) { return depth > kernel::max_reduction_depth; });
}

// A kernel in parts has one stage, so its reductions must walk alike.
bool have_same_parts(const Step& one, const Step& other) {
  return one.parts == other.parts &&
         (one.parts == 1 ||
          (one.device == Device::CPU && one.layout == other.layout && one.dims == other.dims &&
           one.order == other.order && one.operands[0].sizes == other.operands[0].sizes));
}

std::vector<Domain> cut(const Domain& domain, kernel::MustCut request) {
  const Domain::Loop loop = domain.loops[request.loop];
  request.points.push_back(loop.extent);
  std::ranges::sort(request.points, {}, &Size::example);

  std::vector<Domain> pieces;
  for (Size begin = 0; const Size end : request.points) {
    if (!equal(end, begin) && end > begin) {
      Domain& piece = pieces.emplace_back(domain);
      piece.start[loop.dim] += begin * loop.step;
      piece.loops[request.loop].extent = end - begin;
      llvm::erase_if(piece.loops, [](const Domain::Loop& each) { return each.extent == 1; });
    }
    begin = end;
  }
  return pieces;
}

class Fuser {
 public:
  Fuser(const Trace& trace, const Machines& machines)
      : trace_(trace), placements_(trace), machines_(machines) {}

  std::vector<Group> run() && {
    std::vector<Candidate> singles;
    while (!lower_each_alone(singles)) {
    }
    for (Candidate& next : llvm::reverse(singles)) {
      if (!merge_into_earlier(next)) {
        groups_.push_back(std::move(next));
      }
    }
    return finish();
  }

 private:
  using Pieces = std::variant<std::vector<kernel::Kernel>, kernel::MustStore, kernel::MustSeparate>;

  Pieces lower_in_pieces(llvm::ArrayRef<StepId> roots) const {
    const auto numel = [&](StepId root) { return trace_.steps[root].layout.numel(); };
    const auto [smallest, largest] =
        std::ranges::minmax(roots, {}, [&](StepId root) { return numel(root).example(); });
    std::size_t allowance = max_extra_pieces;

    std::vector<kernel::Kernel> kernels;
    std::vector<Domain> pending = {Domain(trace_.steps[largest])};
    while (!pending.empty()) {
      kernel::Lowered result =
          lower(trace_, placements_.all(), roots, pending.back(), machines_[trace_.steps[largest]]);
      if (auto* lowered = std::get_if<kernel::Kernel>(&result)) {
        kernels.push_back(std::move(*lowered));
        pending.pop_back();
      } else if (const auto* split = std::get_if<kernel::Split>(&result)) {
        pending.back().split(*split);
      } else if (const auto* request = std::get_if<kernel::MustCut>(&result)) {
        const std::size_t extra = roots.equals(request->step) ? 0 : request->points.size();
        if (extra > allowance || numel(smallest) != numel(largest)) {
          return kernel::MustStore{request->step};
        }
        allowance -= extra;
        const std::vector<Domain> pieces = cut(pending.back(), *request);
        pending.pop_back();
        pending.insert(pending.end(), pieces.rbegin(), pieces.rend());
      } else if (const auto* store = std::get_if<kernel::MustStore>(&result)) {
        return *store;
      } else {
        return kernel::MustSeparate{};
      }
    }
    return kernels;
  }

  // Goes backwards, since lowering a step may store steps before it. Returns false if it stored one
  // that a kernel already made might have inlined.
  bool lower_each_alone(std::vector<Candidate>& singles) {
    singles.clear();
    bool is_settled = true;
    for (auto id = static_cast<StepId>(trace_.steps.size()); id-- > 0;) {
      const Step& step = trace_.steps[id];
      if (placements_.is_live(id) && placements_.is_stored(id) && step.is_launched()) {
        const std::size_t stored_before = forced_count_;
        singles.push_back(step.needs_no_kernel() ? without_kernel(id) : single(id));
        is_settled &= singles.size() == 1 || forced_count_ == stored_before;
      }
    }
    return is_settled;
  }

  Candidate single(StepId root) {
    Pieces pieces = lower_in_pieces(root);
    while (const auto* obstacle = std::get_if<kernel::MustStore>(&pieces)) {
      if (placements_.is_stored(obstacle->step)) {
        fail(ErrorKind::Unsupported, "no kernel can compute this {}", name_of(trace_.steps[root]));
      }
      placements_.store(obstacle->step, root);
      ++forced_count_;
      pieces = lower_in_pieces(root);
    }
    return describe({{root}, std::get<std::vector<kernel::Kernel>>(std::move(pieces))});
  }

  Candidate without_kernel(StepId call) const {
    Candidate candidate{{{call}}};
    const Step& step = trace_.steps[call];
    candidate.writes.insert(step.is_write() ? trace_.steps[step.operands[0].step].memory : call);
    for (const View& operand : step.operands) {
      candidate.reads.insert(trace_.steps[operand.step].memory);
    }
    for (const StepId result : results_of_call(trace_, call)) {
      candidate.writes.insert(result);
    }
    return candidate;
  }

  Candidate describe(Group group) const {
    Candidate candidate{std::move(group)};
    for (const kernel::Kernel& kernel : candidate.kernels) {
      for (const kernel::Expr& expr : kernel.exprs) {
        if (expr.kind == kernel::ExprKind::Load) {
          const Step& source = trace_.steps[kernel.accesses[expr.immediate].step];
          if (source.kind != StepKind::Number) {
            candidate.reads.insert(source.memory);
          }
        }
      }
      for (const kernel::Store& store : kernel.stores) {
        candidate.writes.insert(trace_.steps[kernel.accesses[store.access].step].memory);
      }
    }
    const kernel::Kernel& first = candidate.kernels.front();
    candidate.can_merge = !first.is_ordered && candidate.kernels.size() <= max_extra_pieces + 1;
    return candidate;
  }

  // A step may move up past the groups that it does not depend on, to join one that shares its
  // data.
  bool merge_into_earlier(const Candidate& next) {
    if (!next.can_merge) {
      return false;
    }
    for (Candidate& group :
         llvm::reverse(llvm::MutableArrayRef(groups_).take_back(max_look_back))) {
      if (intersect(next.writes, group.writes)) {
        return false;
      }
      const bool depends =
          intersect(next.reads, group.writes) || intersect(next.writes, group.reads);
      if ((depends || intersect(next.reads, group.reads)) && merge(group, next)) {
        return true;
      }
      if (depends) {
        return false;
      }
    }
    return false;
  }

  // Work on a product's result is quicker block by block than in a walk down its columns, as for a
  // mean of each channel.
  bool would_lose_epilogue(const Candidate& group, const Candidate& next) const {
    const auto is_product = [&](StepId result) {
      return result > 0 && trace_.steps[result - 1].kind == StepKind::Call &&
             machines_[trace_.steps[result - 1]].epilogue_columns(trace_, result - 1);
    };
    const auto walks_down = [&](StepId id) {
      const Step& step = trace_.steps[id];
      return step.kind == StepKind::Reduce && !kernel::is_unrolled(step) &&
             !kernel::reduces_along_memory(step);
    };
    return group.kernels.front().stages.empty() && llvm::any_of(group.reads, is_product) &&
           llvm::any_of(next.kernels.front().steps, walks_down);
  }

  bool merge(Candidate& group, const Candidate& next) const {
    // What a root computes can be passed on within a kernel, but not what a write leaves in memory.
    const auto is_read_back = [&](StepId root) {
      const Step& step = trace_.steps[root];
      return step.is_write() && next.reads.contains(trace_.steps[step.operands[0].step].memory);
    };
    if (!group.can_merge || group.roots.size() >= max_roots ||
        !have_same_parts(trace_.steps[group.roots.front()], trace_.steps[next.roots.front()]) ||
        trace_.steps[group.roots.front()].device != trace_.steps[next.roots.front()].device ||
        llvm::any_of(group.roots, is_read_back) || would_lose_epilogue(group, next)) {
      return false;
    }

    std::vector<StepId> roots = group.roots;
    roots.push_back(next.roots.front());
    Pieces pieces = lower_in_pieces(roots);
    auto* kernels = std::get_if<std::vector<kernel::Kernel>>(&pieces);
    if (kernels == nullptr || is_too_long(kernels->front())) {
      return false;
    }
    group = describe({std::move(roots), std::move(*kernels)});
    return true;
  }

  // A root that only its own kernel reads needs no memory.
  std::vector<Group> finish() {
    std::vector<bool> is_read(trace_.steps.size());
    std::vector<Group> groups;
    for (Candidate& group : llvm::reverse(groups_)) {
      for (kernel::Kernel& kernel : group.kernels) {
        std::erase_if(kernel.stores, [&](const kernel::Store& store) {
          const StepId step = kernel.accesses[store.access].step;
          return !is_read[step] && !placements_.needs_memory(step);
        });
        arrange(kernel);
      }
      std::erase_if(group.kernels,
                    [](const kernel::Kernel& kernel) { return kernel.exprs.empty(); });
      for (const StepId memory : group.reads) {
        is_read[memory] = true;
      }
      if (!group.kernels.empty() || trace_.steps[group.roots.front()].needs_no_kernel()) {
        groups.push_back(std::move(group));
      }
    }
    std::ranges::reverse(groups);
    return groups;
  }

  const Trace& trace_;
  Placements placements_;
  const Machines& machines_;
  std::size_t forced_count_ = 0;
  std::vector<Candidate> groups_;
};

}  // namespace

std::vector<Group> fuse(const Trace& trace, const Machines& machines) {
  return Fuser(trace, machines).run();
}

}  // namespace taper
