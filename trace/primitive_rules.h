// The type rules of the primitives: each checks its arguments, and writes a node whose type gives
// its result's layout.
#pragma once

#include <optional>
#include <string>

#include "builtins/primitives.h"
#include "trace/evaluator.h"

namespace taper {

/// For one application of an operator. Each method throws if the arguments are invalid.
class PrimitiveRules {
 public:
  explicit PrimitiveRules(Evaluator& evaluator) : evaluator_(evaluator) {}

  /// Sets the evaluator's device to the operator's, and gives the arguments as they are there.
  Evaluator::Values move_to_device(const Operator& op, llvm::ArrayRef<Value> arguments);
  /// For a primitive or a library call.
  Evaluator::Values apply(const Operator& op, llvm::ArrayRef<Value> arguments);
  /// Empty if where the tensor lies is not known.
  std::optional<Size> storage_offset(const Value& tensor);

 private:
  using Layouts = llvm::SmallVector<SizedLayout, 3>;

  // The arguments. Each of these throws if one is not known well enough.
  void require(bool is_known) const;
  void pin(Value& value);
  const Value& pinned(std::size_t index);
  Size size(Value& value);
  Sizes sizes(std::size_t index);
  Shape dims(std::size_t index, std::size_t rank);
  DType dtype(std::size_t index);
  const SizedLayout& layout_of(const Value& tensor);
  const SizedLayout& operand(std::size_t index) { return layout_of(arguments_[index]); }
  Layouts operands(std::size_t index);

  SizedLayout result_of(Opcode opcode);
  SizedLayout arithmetic(Opcode opcode);
  SizedLayout concatenate();
  SizedLayout accumulate(Opcode opcode);
  SizedLayout index(bool scatters);
  Evaluator::Values call_library();
  ir::Node& write(llvm::ArrayRef<SizedLayout> results, bool is_number = false);

  // In view_rules.cpp.
  Value view();
  Value reinterpret();
  Value write_view(SizedLayout layout, std::optional<Size> offset);
  void check_bounds(const Root& root, const SizedLayout& layout, Size offset);
  std::pair<Size, Size> storage_room(const Root& root);

  Evaluator& evaluator_;
  const Operator* op_ = nullptr;
  Evaluator::Values arguments_;
};

/// `Add` for `sum`, and so on, or `Copy` for `set`. Empty for any other name.
std::optional<Opcode> combine_named(std::string_view name);

}  // namespace taper
