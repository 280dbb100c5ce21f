#include "backends/reference/reference.h"

#include <array>
#include <cmath>
#include <cstring>

#include "backends/library/library.h"
#include "core/error.h"
#include "core/tensor.h"

namespace taper {
namespace {

// A primitive's scalar meaning on two elements of `dtype`.
Value apply_to_elements(Opcode opcode, DType dtype, const Value& left, const Value& right) {
  const Primitive& primitive = primitive_of(opcode);
  if (is_complex(dtype)) {
    const std::complex<double> x = left.to_complex();
    const std::complex<double> y = right.to_complex();
    return std::complex(primitive.on_reals(x.real(), y.real()),
                        primitive.on_reals(x.imag(), y.imag()));
  }
  if (is_floating(dtype)) {
    return primitive.on_reals(left.to_float(), right.to_float());
  }
  return primitive.on_integers(left.to_int(), right.to_int());
}

class Array {
 public:
  Array(const Layout& layout, std::byte* first) : layout_(layout), first_(first) {}

  std::byte* address(ShapeRef index) const {
    return first_ + (offset_of(index, layout_.strides) * element_size(layout_.dtype));
  }
  Value get(ShapeRef index) const { return load_element(layout_.dtype, address(index)); }
  void set(ShapeRef index, const Value& number) const {
    store_element(layout_.dtype, address(index), number);
  }

  // Between equal dtypes the bits are kept, NaN payloads included.
  void copy(ShapeRef index, const Array& source, ShapeRef source_index) const {
    if (source.layout_.dtype == layout_.dtype) {
      std::memcpy(address(index), source.address(source_index), element_size(layout_.dtype));
    } else {
      set(index, source.get(source_index));
    }
  }

 private:
  const Layout& layout_;
  std::byte* first_;
};

// A step with plain sizes.
struct PlainStep {
  StepKind kind;
  Opcode opcode;
  Shape dims;
  std::shared_ptr<const StepDetails> details;
  Layout layout;
  llvm::SmallVector<Layout, 3> operands{};
};

// One run of one step.
class PlainLoops {
 public:
  PlainLoops(const PlainStep& step, std::byte* const* addresses)
      : step_(step),
        addresses_(addresses),
        result_(step.kind == StepKind::Write || step.kind == StepKind::Scatter
                    ? operand(0)
                    : Array(step.layout, addresses[step.operands.size()])) {}

  void run() const {
    if (step_.kind == StepKind::Concatenate) {
      concatenate();
    } else if (step_.kind == StepKind::Reduce || step_.kind == StepKind::Scan) {
      accumulate();
    } else {
      for_each_index(step_.layout.sizes, [&](ShapeRef index) { compute(index); });
    }
  }

 private:
  Array operand(std::size_t position) const {
    return {step_.operands[position], addresses_[position]};
  }

  void compute(ShapeRef index) const {
    switch (step_.kind) {
      case StepKind::Iota:
        return result_.set(index, index[0]);
      case StepKind::Gather:
        return result_.copy(index, operand(0), redirected(index));
      case StepKind::Write:
        return result_.copy(index, operand(1), index);
      case StepKind::Scatter:
        return scatter(index);
      default:
        return elementwise(index);
    }
  }

  void elementwise(ShapeRef index) const {
    const Value first = operand(0).get(index);
    const Value last = operand(step_.operands.size() - 1).get(index);
    switch (step_.opcode) {
      case Opcode::Convert:
        return result_.copy(index, operand(0), index);
      case Opcode::Complex:
        return result_.set(index, std::complex(first.to_float(), last.to_float()));
      case Opcode::Where:
        return result_.copy(index, operand(first.to_bool() ? 1 : 2), index);
      case Opcode::Check:
        if (!first.to_bool()) {
          throw FailedCheck{step_.details, last};
        }
        return result_.copy(index, operand(1), index);
      default:
        return result_.set(index,
                           apply_to_elements(step_.opcode, step_.operands[0].dtype, first, last));
    }
  }

  // The index into the first operand of a gather or a scatter.
  Shape redirected(ShapeRef index) const {
    Shape result(index);
    for (std::size_t position = 0; position < step_.dims.size(); ++position) {
      result[step_.dims[position]] = operand(position + 1).get(index).to_int();
    }
    return result;
  }

  void scatter(ShapeRef index) const {
    const Shape target = redirected(index);
    const Array source = operand(step_.operands.size() - 1);
    if (step_.opcode == Opcode::Copy) {
      result_.copy(target, source, index);
    } else {
      result_.set(target, apply_to_elements(step_.opcode, step_.layout.dtype, result_.get(target),
                                            source.get(index)));
    }
  }

  void concatenate() const {
    const std::int64_t dim = step_.dims[0];
    std::int64_t start = 0;
    for (std::size_t position = 0; position < step_.operands.size(); ++position) {
      for_each_index(step_.operands[position].sizes, [&](ShapeRef index) {
        Shape target(index);
        target[dim] += start;
        result_.copy(target, operand(position), index);
      });
      start += step_.operands[position].sizes[dim];
    }
  }

  void accumulate() const {
    const Layout& source = step_.operands[0];
    Shape kept = source.sizes;
    Shape combined(source.rank(), 1);
    for (const std::int64_t dim : step_.dims) {
      std::swap(kept[dim], combined[dim]);
    }

    for_each_index(kept, [&](ShapeRef outer) {
      Value total = neutral_element(step_.opcode, source.dtype);
      Shape index(outer);
      for_each_index(combined, [&](ShapeRef inner) {
        for (const std::int64_t dim : step_.dims) {
          index[dim] = inner[dim];
        }
        total = apply_to_elements(step_.opcode, source.dtype, total, operand(0).get(index));
        result_.set(step_.kind == StepKind::Scan ? index : outer, total);
      });
    });
  }

  const PlainStep& step_;
  std::byte* const* addresses_;
  Array result_;
};

class PlainCode : public Code {
 public:
  explicit PlainCode(const Step& step)
      : example_{step.kind, step.opcode, step.dims, step.details, step.layout.example()} {
    std::ranges::transform(step.operands, std::back_inserter(example_.operands), &View::example);
  }

  void run(std::byte* const* addresses, const std::int64_t* parameters) const override {
    PlainStep step = example_;
    read_parameters(parameters, step.layout);
    llvm::for_each(step.operands, [&](Layout& operand) { read_parameters(parameters, operand); });
    PlainLoops(step, addresses).run();
  }

 private:
  PlainStep example_;
};

}  // namespace

void ReferenceMachine::add_launches(Trace& trace, llvm::ArrayRef<Group> groups,
                                    std::vector<Launch>& launches) {
  for (const Group& group : groups) {
    const StepId id = group.roots.front();
    const Step& step = trace.steps[id];
    if (step.device != Device::CPU || step.kind == StepKind::Transfer) {
      fail(ErrorKind::Unsupported, "the reference backend cannot compute with a tensor on cuda");
    }
    if (step.kind == StepKind::Call) {
      launches.push_back(library_launch(trace, id, /*threads=*/1));
      continue;
    }
    Launch& launch =
        launches.emplace_back(step_launch(trace, id, std::make_shared<PlainCode>(step)));
    add_parameters(launch.parameters, step.layout);
    llvm::for_each(step.operands,
                   [&](const View& operand) { add_parameters(launch.parameters, operand); });
  }
}

}  // namespace taper
