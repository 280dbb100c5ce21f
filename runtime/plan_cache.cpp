#include "runtime/plan_cache.h"

#include <utility>

#include <llvm/ADT/Hashing.h>

#include "trace/specialize.h"

namespace taper {
namespace {

std::optional<HostProgram::Miss> run_guards(const RegionPlan& candidate, Signature& signature) {
  const HostProgram& host = candidate.plan.host;
  if (signature.slots.size() < host.slot_count) {
    signature.slots.resize(host.slot_count);
  }
  return host.run(signature.slots.data());
}

}  // namespace

bool serves(const RegionPlan& plan, Signature& signature) {
  return !plan.stops_at_error && plan.signature == signature.key && !run_guards(plan, signature);
}

std::size_t PlanCache::KeyHash::operator()(ShapeRef key) const {
  return llvm::hash_value(key);
}

std::shared_ptr<const RegionPlan> PlanCache::find(const Region& region, Signature& signature,
                                                  CallMode mode) {
  Key& key = signature.key;
  const std::size_t length = key.size();
  key.insert(key.end(), {reinterpret_cast<std::intptr_t>(&region), std::ssize(key)});
  while (true) {
    while (std::shared_ptr<const RegionPlan> candidate = lookup(key, mode)) {
      const std::optional<HostProgram::Miss> miss = run_guards(*candidate, signature);
      if (!miss) {
        return candidate;
      }
      key.insert(key.end(), {miss->instruction, miss->outcome});
    }

    // If another thread was quicker, its plan may have other guards, so the search goes on.
    std::shared_ptr<const RegionPlan> made = make(region, signature, length);
    if (made->stops_at_error || insert(key, made, mode)) {
      run_guards(*made, signature);
      return made;
    }
  }
}

std::shared_ptr<const RegionPlan> PlanCache::make(const Region& region, const Signature& signature,
                                                  std::size_t key_length) {
  Specialization traced = specialize(region.graph, signature, environment_);
  auto made = std::make_shared<RegionPlan>(
      RegionPlan{planner_.plan(std::move(traced.trace)),
                 {signature.key.begin(), signature.key.begin() + key_length},
                 traced.node_count,
                 traced.stops_at_error});
  for (const auto& [value, slot] : traced.outputs) {
    made->outputs.emplace_back(region.registers[value->id()], slot);
  }
  ++made_count_;
  return made;
}

std::shared_ptr<const RegionPlan> PlanCache::lookup(const Key& key, CallMode mode) {
  const std::scoped_lock lock(mutex_);
  const auto found = index_.find(key);
  if (found == index_.end()) {
    return nullptr;
  }
  note_use(found->second, mode);
  return found->second->plan;
}

// False if the key is taken.
bool PlanCache::insert(const Key& key, const std::shared_ptr<const RegionPlan>& plan,
                       CallMode mode) {
  Entries added = {{key, plan, plan->plan.footprint() + (2 * key.size() * sizeof(std::int64_t)),
                    plan->plan.held_bytes()}};
  Entries evicted;  // Freed after the lock is released.

  const std::scoped_lock lock(mutex_);
  if (!index_.emplace(added.front().key, added.begin()).second) {
    return false;
  }
  bytes_ += added.front().bytes;
  held_bytes_ += added.front().held_bytes;
  recent_.splice(recent_.begin(), added);
  note_use(recent_.begin(), mode);

  while (recent_.size() > max_plans ||
         ((bytes_ > max_bytes || held_bytes_ > max_held_bytes) && recent_.size() > 1)) {
    discount(recent_.back());
    index_.erase(recent_.back().key);
    evicted.splice(evicted.end(), recent_, std::prev(recent_.end()));
    ++eviction_count_;
  }
  return true;
}

// The lock must be held for these two.

void PlanCache::discount(const Entry& entry) {
  bytes_ -= entry.bytes;
  held_bytes_ -= entry.held_bytes;
}

void PlanCache::note_use(Entries::iterator entry, CallMode mode) {
  if (entry->is_pinned) {
    return;
  }
  entry->is_pinned = mode == CallMode::Rehearsal;
  if (entry->is_pinned) {
    discount(*entry);
  }
  Entries& home = entry->is_pinned ? pinned_ : recent_;
  home.splice(home.begin(), recent_, entry);
}

}  // namespace taper
