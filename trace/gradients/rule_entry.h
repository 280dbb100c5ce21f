// An entry for one operator, which a derivative pulls gradients through.
#pragma once

#include <string>

#include "builtins/derivative.h"
#include "trace/gradients/entry.h"

namespace taper {

class RuleEntry final : public TapeEntry {
 public:
  /// Call it before the operator runs. With no derivative, a walk that needs one fails.
  RuleEntry(Tape& tape, const ir::Schema& schema, const Derivative* derivative,
            llvm::ArrayRef<Value> arguments, bool reads_first);

  /// Call it afterwards. Gives the differentiable tensors among them, which are its outputs.
  std::vector<Value> set_results(llvm::ArrayRef<Value> results);

  /// For a view of `base`, or a write to one. The rule takes a gradient, the two outlines and the
  /// offset between them. The inputs are those of the base and then of the view.
  static std::shared_ptr<RuleEntry> between_views(Tape& tape, const ir::Function& rule,
                                                  const Value& base, const Value& view,
                                                  std::vector<Edge> inputs);

  std::vector<Value> pull(Pull& request) override;

  /// Where the user applied the operator.
  Location location;
  /// Whether PyTorch would have saved the same tensors, and so would refuse to go through the
  /// entry once they have been overwritten or freed.
  bool is_strict = false;
  /// Whether its result may have been computed only to be thrown away, as in one arm of a `where`.
  /// A gradient of zero then stays zero, even if the derivative is infinite there.
  bool guards_zeros = false;

  explicit RuleEntry(Tape& tape) : TapeEntry(Kind::Computed, 1), tape_(tape) {}

 private:
  /// Where an input's gradient is among those that the derivative returns.
  struct Place {
    std::size_t position;
    std::size_t item;
    Value outline;
  };
  struct Saved {
    Value tensor;
    const void* memory;
    /// Among the entry's inputs, or else its outputs.
    std::size_t index;
    bool is_result;
  };

  Value restored(const Value& value, bool creates_graph);
  Value gradient_of_result(std::size_t index, const Pull& request, bool may_be_none);
  std::vector<Value> arguments_for(const Pull& request);
  Value gradient_at(const Place& place, const Value& returned) const;
  void check_saved(llvm::ArrayRef<Value> gradients, const Pull& request);

  Tape& tape_;
  std::string name_;
  const Derivative* derivative_ = nullptr;
  Derivative own_derivative_{};
  std::vector<Value> arguments_;
  std::vector<Value> results_;
  std::vector<Value> result_outlines_;
  std::vector<Place> places_;  // By input.
  std::vector<Saved> saved_;
  std::size_t position_count_ = 0;
  bool is_spent_ = false;
};

/// As PyTorch refuses a second walk through saved tensors.
[[noreturn]] void fail_spent();

}  // namespace taper
