// A trace: a specialised graph as steps on memory, in which each view is a layout and each write
// has its place in the order.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "builtins/library_calls.h"
#include "builtins/operator.h"
#include "builtins/primitives.h"
#include "core/size_algebra.h"
#include "core/sized_layout.h"
#include "core/source.h"
#include "taper/error.h"

namespace taper {

/// A register of a plan's host program. The first ones hold the arguments.
using Slot = std::uint32_t;
inline constexpr Slot no_slot = ~Slot{0};

/// A position in a plan's table of sizes.
using SizeRef = std::uint32_t;

/// A step's position in its trace.
using StepId = std::uint32_t;

/// A strided window on the memory that a step defines. Its dtype may differ from the step's.
struct View : SizedLayout {
  StepId step = 0;
  Size offset = 0;  ///< In elements.

  bool operator==(const View&) const = default;
};

enum class StepKind : std::uint8_t {
  // These hold elements before anything is launched.
  Input,   ///< The tensor in `slot`, or the constant one in `value`.
  Number,  ///< The number in `slot`, or `size`, or the literal in `value`.
  Empty,

  // These compute a new dense tensor.
  Iota,
  Elementwise,  ///< `opcode` on operands that have the result's sizes.
  Concatenate,  ///< Along `dims[0]`.
  Reduce,       ///< Combines by `opcode` over `dims`.
  Scan,         ///< Combines by `opcode` along `dims[0]`.
  Gather,       ///< (source, index for each of `dims`). Every index is in range.

  // These write into their first operand. The layout gives the sizes that they iterate over.
  Write,    ///< (target, value).
  Scatter,  ///< (target, index for each of `dims`, value), combined by `opcode`, or `Copy`.

  Transfer,    ///< A copy of its dense operand, which is on the other device.
  Call,        ///< A library call on the operands. Its results are the steps that follow it.
  CallResult,  ///< Its one operand names the call, and has no elements.
};

/// What a step that can fail or call out needs beyond its operands.
struct StepDetails {
  CallSite site{};  ///< Of its primitive.
  /// Of a check. Its first `{}` stands for the element, and a second for `bound`.
  std::string message{};
  std::optional<SizeRef> bound{};
  const Operator* callee = nullptr;
  /// Of the callee. A tensor has the example's layout, and has elements only if it is a constant.
  std::vector<Value> arguments{};
};

/// The order in which a reduction takes its elements.
struct ReductionOrder {
  /// Outermost first. Empty if any order will do.
  Shape dims{};
  /// For each, whether it and the one before it are walked as one loop.
  llvm::SmallVector<bool, 6> is_joined{};
  /// Whether the last loop deals its elements out to partial results, which are then combined
  /// pairwise. Otherwise there is one running result.
  bool is_laned = false;
  /// Whether each running result takes so few elements that a sum needs no more than float32.
  bool is_narrow = false;

  bool operator==(const ReductionOrder&) const = default;
};

/// A step reads its operands' memory as the steps before it have left it. None is without
/// elements, except for the kinds that launch nothing.
struct Step {
  StepKind kind;
  SizedLayout layout{};
  llvm::SmallVector<View, 2> operands{};
  Opcode opcode = Opcode::Copy;
  Shape dims{};

  Slot slot = no_slot;
  Value value{};
  std::optional<Size> size{};
  ReductionOrder order{};

  /// Steps whose memory may overlap have the same one: the first of them.
  StepId memory = 0;
  /// Above 1, a reduction leaves this many partial results along an extra first axis.
  std::int64_t parts = 1;
  /// Whether its backend runs it whole, though it is no call or transfer.
  bool is_claimed = false;
  /// Numbers are on the CPU. But for a transfer, a step on the GPU reads no more of an operand on
  /// the CPU than one element.
  Device device = Device::CPU;

  const Location* location = nullptr;  ///< Of the node that it came from, in the specialised graph.
  std::shared_ptr<const StepDetails> details{};

  bool is_launched() const { return kind > StepKind::Empty && kind != StepKind::CallResult; }
  bool needs_no_kernel() const {
    return kind == StepKind::Transfer || kind == StepKind::Call || is_claimed;
  }
  bool is_write() const { return kind == StepKind::Write || kind == StepKind::Scatter; }
};

/// A tensor, list or tuple that is built after the launches.
struct Product {
  Slot slot;
  Value::Kind
      kind;  ///< `Opaque` for a composite tensor, whose items are its kind, sizes and parts.
  View view{};
  bool is_number = false;
  std::vector<Slot> items{};
};

struct Trace {
  std::shared_ptr<SizeAlgebra> algebra = std::make_shared<SizeAlgebra>();  ///< Of its sizes.
  std::vector<Step> steps;
  std::vector<Product> products;
};

/// Whether each step is needed, for a product or for a write to an input.
std::vector<bool> find_live_steps(const Trace& trace);

llvm::SmallVector<StepId, 2> results_of_call(const Trace& trace, StepId call);

/// The view as a real tensor, if it is a fixed part of a constant.
std::optional<Tensor> constant_at(const Trace& trace, const View& view);

/// Thrown by code whose check has failed on `element`. Whoever runs the plan makes an error of it.
struct FailedCheck {
  std::shared_ptr<const StepDetails> details;
  Value element;
};

/// `error`, having unwound through the calls that led to a step.
Error unwound_through(const Error& error, const StepDetails& details);

/// `exp`, `reduce sum`, `prims::matmul`.
std::string name_of(const Step& step);

}  // namespace taper
