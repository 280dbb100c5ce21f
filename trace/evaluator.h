// The partial evaluator: runs script code on placeholders and symbols, and so records its
// primitives.
#pragma once

#include "builtins/environment.h"
#include "trace/recorder.h"

namespace taper {

/// Each method throws the error that the script would raise, or `NotKnownYet` at something that
/// only the interpreter can do. After either, the recorder holds part of the work and must be
/// discarded.
class Evaluator {
 public:
  /// The values of one call, by `ir::Value::id`.
  using Frame = std::vector<Value>;
  using Results = llvm::SmallVector<Value, 1>;

  Evaluator(const Environment& environment, Recorder& recorder)
      : environment_(environment), recorder_(recorder), symbols_(recorder.symbols()) {}

  void evaluate(const ir::Node& node, Frame& frame);

  /// Applies a tensor operator.
  Results apply(const Operator& op, llvm::ArrayRef<Value> arguments);

 private:
  void dispatch(const ir::Node& node, Frame& frame);
  void count_expansion();
  void evaluate_block(const ir::Block& block, Frame& frame);
  void evaluate_loop(const ir::Node& node, Frame& frame);
  Value call(const ir::Function& function, llvm::ArrayRef<Value> arguments);
  Results expand(const Operator& op, llvm::ArrayRef<Value> arguments);
  Tensor copy_of_literal(const Tensor& literal, const Operator& op,
                         llvm::ArrayRef<Value> arguments);
  Results apply_host(const ir::Node& node, llvm::MutableArrayRef<Value> arguments);
  Results apply_to_numbers(const ir::Node& node, llvm::ArrayRef<Value> arguments);
  void reveal_arguments(const ir::Node& node, llvm::MutableArrayRef<Value> arguments);

  const Environment& environment_;
  Recorder& recorder_;
  Symbols& symbols_;
  std::int64_t evaluated_ = 0;
};

}  // namespace taper
