// Plans rehearsals for each instruction set of a bundle, and keeps all that the interpreter asks
// for.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "driver/bundle/readings.h"
#include "driver/plan_cache.h"
#include "runtime/bundle/variant.h"
#include "runtime/executor.h"

namespace taper::bundle {

class Recorder final : Scripts, PlanSource {
 public:
  Recorder(const passes::Options& passes, const Options& options);

  Executor& executor() { return executor_; }

  /// It grows with each new plan, and each list that is found to vary in length.
  std::size_t discoveries() const { return known_.size() + varying_lists_; }
  std::size_t varying_lists() const { return varying_lists_; }
  std::vector<std::int64_t> thresholds() const;

  /// Adds a variant for each instruction set. `common` has the entries and the state.
  void write(FileWriter& file, const Variant& common);

  Readings readings;

 private:
  struct InstructionSet {
    InstructionSet(int bits, const passes::Options& passes, const Options& options)
        : vector_bits(bits),
          planner(options, cpu::bundle_target(bits)),
          cache(passes, planner, options) {}

    int vector_bits;
    Planner planner;
    PlanCache cache;
    std::map<Region::Key, StoredRegion> regions{};
  };

  const ir::Function* decomposition(const Operator& op) const override;
  const ir::Function* composite_decomposition(const Operator& op, Family family) const override;
  const Derivative* derivative(const Operator& op) const override;
  std::vector<const ir::Function*> functions(std::string_view name) const override;
  std::vector<std::string> members(std::string_view /*module*/) const override { return {}; }

  std::shared_ptr<const RegionPlan> find(const Region& region, Signature& signature,
                                         PlanRunner& runner, CallMode mode) override;
  bool varies_in_length(const Region& region, std::size_t input, std::size_t length) override;
  void read_elements(std::size_t place, const HostCall& call, CallMode mode,
                     llvm::function_ref<void()> run) override {
    readings.read(place, call, mode, run);
  }

  const Scripts& scripts_;
  Environment environment_;
  mutable Answers answers_;
  std::deque<InstructionSet> sets_;  // The last is the one that runs.
  std::set<const RegionPlan*> known_;
  std::map<std::pair<Region::Key, std::size_t>, std::size_t> first_lengths_;
  std::size_t varying_lists_ = 0;
  Executor executor_;
};

}  // namespace taper::bundle
