// The tape of one call, which holds real tensors. It has an entry for each run of a plan that
// gradients can pass through.
#pragma once

#include <memory>
#include <vector>

#include "runtime/program.h"
#include "runtime/region.h"
#include "trace/gradients/recording.h"
#include "trace/gradients/tape.h"

namespace taper {

class Interpreter;

class CallTape final : public Tape {
 public:
  CallTape(Interpreter& interpreter, const Environment& environment, GradientUse use);

  /// Runs a plan for the region, whose inputs are in the interpreter's signature.
  const RegionPlan& run(const Region& region);

  /// Whether the tape has to see the site's host operator, and if so, runs it.
  static bool concerns(const ir::Node& node);
  void run_host(const Site& site, const HostCall& call);

  /// The tensor on another device.
  Tensor transfer(const Tensor& tensor, Device device);

 private:
  class PlanEntry;

  Value call(const ir::Function& function, llvm::ArrayRef<Value> arguments) override;
  Value alias(const Value& tensor) const override;
  void preserve(llvm::ArrayRef<Value> saved) override;

  std::vector<Value> describe_arguments(TapeRequest& request, std::vector<Edge>& sources);
  void take_marks(const RegionPlan& plan, const std::shared_ptr<TapeEntry>& entry,
                  llvm::ArrayRef<Edge> sources);
  std::vector<Value> run_again(PlanEntry& entry, Pull& pull);

  Interpreter& interpreter_;
};

}  // namespace taper
