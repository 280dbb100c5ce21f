// Finds or makes the plan for a region's arguments.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "passes/pipeline.h"
#include "planner/plan_runner.h"
#include "planner/planner.h"
#include "runtime/plan_source.h"
#include "taper/module.h"
#include "trace/size_history.h"

namespace taper {

/// Safe to use from many threads; no lock is held while planning. It is bounded in plans and in
/// bytes, and drops those that have gone unused for longest. Pinned plans lie outside the bounds.
///
/// The plans of one region and one form of signature are a family. Its first plan has fixed sizes.
/// Each later one lets the sizes vary that have differed among the calls that needed a plan.
class PlanCache final : public PlanSource {
 public:
  PlanCache(const passes::Options& passes, Planner& planner, const Options& options)
      : passes_(passes), planner_(planner), options_(options) {}

  /// A rehearsal pins the plan.
  std::shared_ptr<const RegionPlan> find(const Region& region, Signature& signature,
                                         PlanRunner& runner, CallMode mode) override;

  /// Fills in what the cache knows.
  void add_stats(Module::Stats& stats) const;
  /// The ints that the guards of pinned plans compare a single size with.
  std::vector<std::int64_t> thresholds() const;

 private:
  using Plans = std::vector<std::shared_ptr<const RegionPlan>>;
  struct Family {
    SizeHistory history{};
    std::shared_ptr<const Plans> plans =
        std::make_shared<const Plans>();  // Replaced, never changed.
  };
  struct KeyHash {
    std::size_t operator()(const std::vector<std::int64_t>& key) const;
  };
  using Families = std::unordered_map<std::vector<std::int64_t>, Family, KeyHash>;
  struct Entry {
    std::shared_ptr<const RegionPlan> plan;
    Families::value_type* family;
    std::size_t example;  // A hash of the signature that it was made for.
    std::size_t bytes;
    std::size_t held_bytes;
    bool is_pinned = false;
  };
  using Entries = std::list<Entry>;

  std::shared_ptr<const RegionPlan> make(const Region& region, const Signature& signature,
                                         const SizeHistory& history);
  void insert(const Signature& signature, std::size_t example,
              const std::shared_ptr<const RegionPlan>& plan, SizeHistory history, CallMode mode);
  void note_use(const RegionPlan& plan, CallMode mode);
  void evict_oldest(Entries& evicted);

  const passes::Options& passes_;
  Planner& planner_;
  const Options options_;
  std::atomic<std::uint64_t> made_count_ = 0;
  std::atomic<std::uint64_t> eviction_count_ = 0;
  std::atomic<std::int64_t> planning_nanoseconds_ = 0;

  mutable std::mutex mutex_;
  Families families_;
  Entries recent_;         // Most recently used first.
  std::size_t bytes_ = 0;  // Of those.
  std::size_t held_bytes_ = 0;
  Entries pinned_;
  std::unordered_map<const RegionPlan*, Entries::iterator> entries_;
  // Tried first, so that a family with a plan for each of many values need not be searched.
  std::unordered_map<std::size_t, std::weak_ptr<const RegionPlan>> by_example_;
};

}  // namespace taper
