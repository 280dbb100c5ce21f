// The tape of the partial evaluator, which holds residuals.
#pragma once

#include <vector>

#include <llvm/ADT/DenseMap.h>

#include "trace/gradients/recording.h"
#include "trace/gradients/tape.h"

namespace taper {

class Evaluator;

class PlanTape final : public Tape {
 public:
  /// The request must outlive it.
  PlanTape(Evaluator& evaluator, const Environment& environment, const TapeRequest& request);

  /// Call for each tensor argument in turn. Gives what is to stand for it.
  Value add_argument(const Value& tensor);
  /// Call once they have all been added.
  void start();

  /// Whether it is run again, for a gradient. It must then get as far as it did before.
  bool has_passes() const { return !request_.passes.empty(); }

  /// Ends the region with these results, and runs the request's passes. Gives what the plan is to
  /// hand on besides, or instead: any gradients, and then the tensors that the recording marks.
  std::vector<Value> finish(llvm::ArrayRef<Value> results, Recording& recording);

 private:
  struct Argument {
    Value tensor;
    Variable before{};
    bool is_read = false;
    bool is_written = false;
  };

  Value call(const ir::Function& function, llvm::ArrayRef<Value> arguments) override;
  Value alias(const Value& tensor) const override;
  void preserve(llvm::ArrayRef<Value> saved) override;
  bool depends_on(llvm::ArrayRef<Value> gradients, llvm::ArrayRef<Value> tensors,
                  llvm::ArrayRef<Value> given) const override;
  void observe(const Operator& op, llvm::ArrayRef<Value> arguments) override;
  void reach_earlier() override;

  Edge import(std::size_t index);
  std::vector<Value> mark(llvm::ArrayRef<Value> results, bool is_forward, Recording& recording);
  std::vector<Value> run_pass(const TapeRequest::Pass& pass);

  Evaluator& evaluator_;
  const TapeRequest& request_;
  std::vector<Argument> arguments_;
  llvm::DenseMap<const void*, std::size_t> arguments_by_memory_;
  std::size_t next_argument_ = 0;  // To be imported.
  std::vector<Edge> sources_;
  std::vector<Edge> outputs_;
  bool is_in_pass_ = false;
  bool is_preserving_ = false;
  // The plan cannot follow a write into the history of another argument that shares its memory.
  bool must_end_ = false;
};

}  // namespace taper
