// A trace: the primitives that remain of a graph once a signature is known.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "builtins/operator.h"
#include "builtins/primitives.h"
#include "core/layout.h"
#include "core/source.h"
#include "taper/error.h"
#include "trace/host_program.h"

namespace taper {

/// A step's position in its trace.
using StepId = std::uint32_t;

/// A strided window on the memory that a step defines. Its dtype may differ from the step's.
struct View : Layout {
  StepId step = 0;
  std::int64_t offset = 0;  ///< In elements.
  Slot shift = no_slot;     ///< A run-time int that is added to the offset.

  bool operator==(const View&) const = default;
};

enum class StepKind : std::uint8_t {
  // These hold elements before anything is launched.
  Input,   ///< The tensor in `slot`, or the constant one in `value`.
  Number,  ///< The number in `slot`, or the literal in `value`.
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
  std::vector<CallSite> calls{};  ///< That led to it, innermost first.
  std::string message{};          ///< Of a check.
  const Operator* callee = nullptr;
  std::vector<Value> arguments{};  ///< Of the callee.
};

/// A step reads its operands' memory as the steps before it have left it. None is without
/// elements, except for the kinds that launch nothing.
struct Step {
  StepKind kind;
  Layout layout{};
  llvm::SmallVector<View, 2> operands{};
  Opcode opcode = Opcode::Copy;
  Shape dims{};

  Slot slot = no_slot;
  Value value{};

  /// Steps whose memory may overlap have the same one: the first of them.
  StepId memory = 0;
  /// Above 1, a reduction leaves this many partial results along an extra first axis.
  std::int64_t parts = 1;
  /// Whether a scatter is left to a routine that sorts its indices.
  bool is_sorted = false;
  /// Numbers are on the CPU. But for a transfer, a step on the GPU reads no more of an operand on
  /// the CPU than one element.
  Device device = Device::CPU;

  const Location* location = nullptr;  ///< Of the node that it came from, in the traced graph.
  std::shared_ptr<const StepDetails> details{};

  bool is_launched() const { return kind > StepKind::Empty && kind != StepKind::CallResult; }
  bool needs_no_kernel() const {
    return kind == StepKind::Transfer || kind == StepKind::Call || is_sorted;
  }
  bool is_write() const { return kind == StepKind::Write || kind == StepKind::Scatter; }
};

/// A tensor, list or tuple that is built after the launches.
struct Product {
  Slot slot;
  Value::Kind kind;
  View view{};
  bool is_number = false;
  std::vector<Slot> items{};
};

struct Trace {
  HostProgram host;
  std::vector<Step> steps;
  std::vector<Slot> seeds;  ///< Each takes new random bits at each run.
  std::vector<Product> products;
};

/// Whether each step is needed, for a product or for a write to an input.
std::vector<bool> find_live_steps(const Trace& trace);

llvm::SmallVector<StepId, 2> results_of_call(const Trace& trace, StepId call);

/// The error of a check that failed on `element`.
Error check_failure(const StepDetails& details, const Value& element);

/// `error`, having unwound through the calls that led to a step.
Error unwound_through(Error error, const StepDetails& details);

/// `exp`, `reduce sum`, `prims::matmul`.
std::string name_of(const Step& step);

}  // namespace taper
