#include "planner/layouts.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <vector>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/Sequence.h>

#include "backends/kernel/indexing.h"
#include "builtins/library_calls.h"

namespace taper {
namespace {

Shape axes_outermost_first(SizesRef strides) {
  Shape order(strides.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::int64_t axis) { return -std::abs(strides[axis].example()); });
  return order;
}

// Whether each index has the same position in both.
bool lie_alike(const SizedLayout& left, const SizedLayout& right) {
  return left.dtype == right.dtype && left.sizes == right.sizes &&
         llvm::all_of(llvm::seq(left.rank()), [&](std::size_t axis) {
           return left.sizes[axis] == 1 || left.strides[axis] == right.strides[axis];
         });
}

// A change from one dense layout to another of the same sizes.
class Relayout {
 public:
  // Axes that are neighbours in both layouts count as one, so a view may flatten them.
  Relayout(const SizedLayout& before, const SizedLayout& after) : before_(before), after_(after) {
    for (const std::int64_t axis : axes_outermost_first(before.strides)) {
      const Size size = before.sizes[axis];
      if (size == 1) {
        continue;
      }
      if (new_strides_.empty() || new_strides_.back() != after.strides[axis] * size) {
        joined_.sizes.emplace_back(1);
        joined_.strides.emplace_back();
        new_strides_.emplace_back();
      }
      joined_.sizes.back() *= size;
      joined_.strides.back() = before.strides[axis];
      new_strides_.back() = after.strides[axis];
    }
  }

  // The view of the same elements after the change, if strides can describe them.
  std::optional<View> move(View view) const {
    if (view.dtype != before_.dtype || view.rank() > kernel::max_axes) {
      return std::nullopt;
    }
    if (lie_alike(view, before_)) {
      return View{after_, view.step};
    }

    kernel::Affine position{view.offset};
    for (kernel::Axis axis = 0; axis < view.rank(); ++axis) {
      position.add(axis, view.sizes[axis] != 1 ? view.strides[axis] : 0);
    }
    const auto found = kernel::index_at(position, joined_, view.sizes);
    const auto* index = std::get_if<kernel::Index>(&found);
    if (index == nullptr) {
      return std::nullopt;
    }
    position = kernel::position_of(*index, new_strides_);
    view.offset = position.offset;
    for (kernel::Axis axis = 0; axis < view.rank(); ++axis) {
      view.strides[axis] = view.sizes[axis] != 1 ? position.stride(axis) : view.strides[axis];
    }
    return view;
  }

 private:
  const SizedLayout& before_;
  const SizedLayout& after_;
  SizedLayout joined_;
  Sizes new_strides_;
};

bool keeps_joins(const View& source, const ReductionOrder& order) {
  return llvm::all_of(llvm::seq(order.dims.size()), [&](std::size_t position) {
    const std::int64_t dim = order.dims[position];
    return !order.is_joined[position] ||
           source.strides[order.dims[position - 1]] == source.strides[dim] * source.sizes[dim];
  });
}

bool is_convolution(const Step& step) {
  return step.kind == StepKind::Call &&
         step.details->callee->library_call->routine == Routine::Convolution;
}

class LayoutChooser {
 public:
  explicit LayoutChooser(Trace& trace)
      : steps_(trace.steps), is_live_(find_live_steps(trace)), usages_(steps_.size()) {
    for (const Product& product : trace.products) {
      if (product.kind == Value::Kind::Tensor) {
        usages_[product.view.step].escapes = true;
      }
    }
    for (StepId id = 0; id < steps_.size(); ++id) {
      if (is_live_[id]) {
        note_operands(steps_[id]);
      }
    }
  }

  void run() {
    for (StepId id = 0; id < steps_.size(); ++id) {
      const Step& step = steps_[id];
      Usage& usage = usages_[id];
      if (!is_live_[id] || usage.escapes || usage.is_written) {
        continue;
      }
      if (step.kind == StepKind::CallResult) {
        usage.leads = is_convolution(steps_[step.operands[0].step]);
      } else if (const View* leader = find_leader(step)) {
        usage.leads = !usage.is_fixed && change_layout(id, layout_after(step, *leader));
        skip_if_redundant(id);
      }
    }
  }

 private:
  struct Usage {
    llvm::SmallVector<View*, 2> readers;
    bool escapes = false;
    bool is_written = false;
    bool is_fixed = false;  // A library call or a transfer expects this layout.
    bool leads = false;     // It is a convolution's result, or follows the layout of one.
  };

  void note_operands(Step& step) {
    for (View& operand : step.operands) {
      usages_[operand.step].readers.push_back(&operand);
      orders_[&operand] = &step.order;
      usages_[operand.step].is_fixed |=
          step.kind == StepKind::Call || step.kind == StepKind::Transfer;
    }
    if (step.is_write()) {
      usages_[step.operands[0].step].is_written = true;
    }
  }

  // The operand whose order of axes the step would take.
  const View* find_leader(const Step& step) const {
    constexpr std::array kinds = {StepKind::Elementwise, StepKind::Concatenate, StepKind::Reduce,
                                  StepKind::Gather};
    if (!llvm::is_contained(kinds, step.kind) || step.parts > 1) {
      return nullptr;
    }
    const auto* found = llvm::find_if(step.operands, [&](const View& operand) {
      return usages_[operand.step].leads && steps_[operand.step].device == step.device &&
             operand.rank() == step.layout.rank() &&
             llvm::all_of(llvm::seq(operand.rank()), [&](std::size_t axis) {
               return step.layout.sizes[axis] == 1 || operand.strides[axis] != 0;
             });
    });
    return found == step.operands.end() ? nullptr : found;
  }

  static SizedLayout layout_after(const Step& step, const View& leader) {
    const SizedLayout ordered = ordered_sized_layout(step.layout.dtype, step.layout.sizes,
                                                     axes_outermost_first(leader.strides));
    const SizedLayout copied{ordered.dtype, leader.sizes, leader.strides};
    return lie_alike(ordered, copied) ? copied
                                      : ordered;  // Equal strides make for simpler kernels.
  }

  // Does nothing unless every reader can follow.
  bool change_layout(StepId id, SizedLayout layout) {
    const Relayout change(steps_[id].layout, layout);
    llvm::SmallVector<View, 2> moved;
    for (const View* reader : usages_[id].readers) {
      std::optional<View> view = change.move(*reader);
      if (!view || !keeps_joins(*view, *orders_.lookup(reader))) {
        return false;
      }
      moved.push_back(std::move(*view));
    }
    for (auto&& [reader, view] : llvm::zip_equal(usages_[id].readers, moved)) {
      *reader = std::move(view);
    }
    steps_[id].layout = std::move(layout);
    return true;
  }

  // The readers of an exact copy may as well read its source, which nothing writes to.
  void skip_if_redundant(StepId id) {
    const Step& step = steps_[id];
    const View& source = step.operands[0];
    const SizedLayout& whole = steps_[source.step].layout;
    if (step.opcode == Opcode::Convert && lie_alike(source, step.layout) &&
        source.dtype == whole.dtype && source.numel() == whole.numel()) {
      for (View* reader : usages_[id].readers) {
        reader->step = source.step;
      }
    }
  }

  std::vector<Step>& steps_;
  std::vector<bool> is_live_;
  std::vector<Usage> usages_;
  llvm::DenseMap<const View*, const ReductionOrder*>
      orders_;  // Of the step that each reader is in.
};

}  // namespace

void follow_convolution_layouts(Trace& trace) {
  if (llvm::any_of(trace.steps, is_convolution)) {
    LayoutChooser(trace).run();
  }
}

}  // namespace taper
