// Finds or makes the plan for a region's arguments.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "builtins/environment.h"
#include "planner/planner.h"
#include "runtime/call_mode.h"
#include "runtime/region.h"
#include "trace/signature.h"

namespace taper {

/// Whether an earlier call's plan will do. If so, its host program has run on the signature's
/// slots.
bool serves(const RegionPlan& plan, Signature& signature);

/// Safe to use from many threads; no lock is held while planning. It is bounded in plans and in
/// bytes, and drops those that have gone unused for longest. Pinned plans lie outside the bounds.
///
/// A plan's key is its region and signature. When one of its guards fails, the miss is added to the
/// key and the search goes on, so the plans of one signature form a decision tree.
class PlanCache {
 public:
  static constexpr std::size_t max_plans = 4096;
  static constexpr std::size_t max_bytes = std::size_t{32} << 20;
  static constexpr std::size_t max_held_bytes = std::size_t{128} << 20;

  PlanCache(const Environment& environment, Planner& planner)
      : environment_(environment), planner_(planner) {}

  /// The plan, whose host program has then run on the signature's slots. A rehearsal pins it, and
  /// those on the way to it. Throws the error of the region's first node.
  std::shared_ptr<const RegionPlan> find(const Region& region, Signature& signature, CallMode mode);

  std::uint64_t made_count() const { return made_count_; }
  std::uint64_t eviction_count() const { return eviction_count_; }

 private:
  using Key = std::vector<std::int64_t>;
  struct Entry {
    Key key;
    std::shared_ptr<const RegionPlan> plan;
    std::size_t bytes;
    std::size_t held_bytes;
    bool is_pinned = false;
  };
  using Entries = std::list<Entry>;
  struct KeyHash {
    std::size_t operator()(ShapeRef key) const;
  };

  std::shared_ptr<const RegionPlan> make(const Region& region, const Signature& signature,
                                         std::size_t key_length);
  std::shared_ptr<const RegionPlan> lookup(const Key& key, CallMode mode);
  bool insert(const Key& key, const std::shared_ptr<const RegionPlan>& plan, CallMode mode);
  void discount(const Entry& entry);
  void note_use(Entries::iterator entry, CallMode mode);

  const Environment& environment_;
  Planner& planner_;
  std::atomic<std::uint64_t> made_count_ = 0;
  std::atomic<std::uint64_t> eviction_count_ = 0;

  std::mutex mutex_;
  Entries recent_;         // Most recently used first.
  std::size_t bytes_ = 0;  // Of those.
  std::size_t held_bytes_ = 0;
  Entries pinned_;
  std::unordered_map<ShapeRef, Entries::iterator, KeyHash> index_;
};

}  // namespace taper
