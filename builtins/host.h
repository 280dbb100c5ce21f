// Operators that run on the host: those on numbers, strings, containers and tensor metadata.
// The interpreter, the partial evaluator and constant propagation all call these same functions.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string_view>

#include <llvm/ADT/ArrayRef.h>

#include "core/tensor.h"
#include "core/value.h"
#include "ir/graph.h"

namespace taper {

/// What a running script reaches beyond its values: its output, its random numbers and its device.
struct Console {
  std::function<void(std::string_view)> print;
  std::function<void(std::string_view)> warn;
  std::function<void(std::uint64_t)> seed;
  /// Where a new tensor goes if nothing says otherwise.
  Device device = Device::CPU;
  /// Each `Sequence` in which the call may have left a gap.
  mutable std::set<std::weak_ptr<void>, std::owner_less<>> queues{};
};

/// One execution of a node. Its operands stay in the caller's registers, so nothing is copied.
/// No register is both an argument and a result.
struct HostCall {
  Value* registers;
  llvm::ArrayRef<std::uint32_t> arguments;
  llvm::ArrayRef<std::uint32_t> results;
  /// Null only for an operator that is called on numbers alone.
  const ir::Node* node = nullptr;
  /// Null unless the program is running.
  const Console* console = nullptr;

  const Value& operator[](std::size_t index) const { return registers[arguments[index]]; }
  Value& result(std::size_t index = 0) const { return registers[results[index]]; }
};

/// For a value that an operator looks into. Throws `NotKnownYet` on an opaque one.
inline const Value& require_known(const Value& value) {
  if (value.kind() == Value::Kind::Opaque) {
    throw NotKnownYet{};
  }
  return value;
}
const Value& require_known(Value&& value) = delete;

/// What a host operator does besides the writes that its schema declares. Any may throw.
enum class HostKind : std::uint8_t {
  Computes,  ///< Its results depend on its arguments alone, and on no tensor's elements.
  Moves,     ///< As `Computes`, and never looks into a value whose type is a variable: `append`.
  Reads,     ///< May read a tensor's elements or storage: `item`, `str`.
  Raises,    ///< Must run even if its results are unused, but only to fail: `prim::RaiseException`.
  Effect,    ///< Must run exactly when its line is reached: `print`.
};

struct HostOperator {
  void (*run)(const HostCall&) = nullptr;
  HostKind kind = HostKind::Computes;

  explicit operator bool() const { return run != nullptr; }
};

/// What runs the node: a host operator, or the meaning of a kind from `ListConstruct` on.
/// Empty for a constant, a call, a node with blocks or a tensor operator.
HostOperator host_operator_of(const ir::Node& node);

/// `a + b` for strings, where nothing reads the register of `a` again.
void append_to_dying_text(const HostCall& call);

}  // namespace taper
