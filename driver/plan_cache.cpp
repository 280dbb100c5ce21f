#include "driver/plan_cache.h"

#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/ScopeExit.h>

#include "core/error.h"

namespace taper {
namespace {

// For the tables of transforms and the like, beside the plans themselves.
constexpr std::size_t held_bytes_per_plan_byte = 4;

Location first_location(const Region& region) {
  return user_location(llvm::find_if(region.graph.body(), [](const ir::Node& node) {
                         return node.kind != ir::NodeKind::Constant;
                       })->location);
}

// `n >= 5` gives 5.
void add_thresholds(SizeAlgebra& algebra, std::vector<std::int64_t>& thresholds) {
  for (const SizeGuard& guard : algebra.guards()) {
    for (const Size option : guard.any) {
      const std::vector<Term>& terms = option.form()->terms;
      if (terms.size() == 2 && terms[0].atoms.size() == 1 && terms[1].atoms.empty()) {
        thresholds.push_back(-terms[1].coefficient / terms[0].coefficient);
      }
    }
  }
}

}  // namespace

std::size_t PlanCache::KeyHash::operator()(const std::vector<std::int64_t>& key) const {
  return llvm::hash_value(ShapeRef(key));
}

std::shared_ptr<const RegionPlan> PlanCache::find(const Region& region, Signature& signature,
                                                  PlanRunner& runner, CallMode mode) {
  const std::size_t example = llvm::hash_combine(ShapeRef(signature.form), ShapeRef(signature.dims),
                                                 ShapeRef(signature.numbers));
  std::shared_ptr<const RegionPlan> likeliest;
  std::shared_ptr<const Plans> plans;
  if (const std::scoped_lock lock(mutex_); families_.contains(signature.form)) {
    plans = families_.at(signature.form).plans;
    likeliest = by_example_.contains(example) ? by_example_.at(example).lock() : nullptr;
  }

  const auto serves = [&](const std::shared_ptr<const RegionPlan>& candidate) {
    return candidate && candidate->form == signature.form &&
           runner.bind(candidate->plan, signature);
  };
  if (plans) {
    const auto found =
        serves(likeliest) ? plans->rend() : llvm::find_if(llvm::reverse(*plans), serves);
    if (found != plans->rend() || serves(likeliest)) {
      const std::scoped_lock lock(mutex_);
      note_use(found != plans->rend() ? **found : *likeliest, mode);
      return found != plans->rend() ? *found : likeliest;
    }
  }

  if (options_.explain_plans) {
    std::string reason = "it has no plan yet for these kinds of arguments";
    if (plans) {
      const auto nearest = llvm::find_if(llvm::reverse(*plans), [&](const auto& each) {
        return each->plan.sizes.fits(signature.dims);
      });
      runner.bind((nearest != plans->rend() ? *nearest : plans->back())->plan, signature, &reason);
    }
    options_.explain_plans(fmt::format("{}: {}", file_and_line(first_location(region)), reason));
  }
  SizeHistory history;
  if (const std::scoped_lock lock(mutex_); families_.contains(signature.form)) {
    history = families_.at(signature.form).history;
  }
  history.add(signature);
  if (options_.vary_all_sizes) {
    history.vary_all();
  }

  std::shared_ptr<const RegionPlan> made = make(region, signature, history);
  if (!runner.bind(made->plan, signature)) {
    fail(ErrorKind::Resource, "out of memory: the temporaries are too large to address");
  }
  if (!made->stops_at_error) {
    insert(signature, example, made, std::move(history), mode);
  }
  return made;
}

std::shared_ptr<const RegionPlan> PlanCache::make(const Region& region, const Signature& signature,
                                                  const SizeHistory& history) {
  const auto start = std::chrono::steady_clock::now();
  const auto account = llvm::make_scope_exit([&] {
    planning_nanoseconds_ +=
        std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  });

  std::vector<std::string> names;
  std::ranges::transform(region.graph.body().inputs(), std::back_inserter(names), &ir::Value::name);
  std::optional<Assumptions> assumptions;
  const Specialization code =
      passes::specialize(region.graph, passes_, options_.optimize, [&]() -> const Assumptions& {
        return assumptions.emplace(history.assume(signature, names));
      });

  auto made = std::make_shared<RegionPlan>(
      RegionPlan{planner_.plan(*code.graph, *assumptions, signature), signature.form,
                 code.node_count, code.stops_at_error, code.recording});
  for (const ir::Value* output : code.outputs) {
    made->outputs.push_back(region.registers[output->id()]);
  }
  add_thresholds(*assumptions->algebra, made->thresholds);
  ++made_count_;
  return made;
}

// Any allocation may throw, so each step leaves the cache usable.
void PlanCache::insert(const Signature& signature, std::size_t example,
                       const std::shared_ptr<const RegionPlan>& plan, SizeHistory history,
                       CallMode mode) {
  const std::size_t key_bytes =
      2 * sizeof(std::int64_t) * (signature.form.size() + (2 * signature.dims.size()));
  Entries added = {
      {plan, nullptr, example, plan->plan.footprint() + key_bytes, plan->plan.held_bytes()}};
  Entries evicted;  // Freed after the lock is released.
  const std::scoped_lock lock(mutex_);

  const auto found = families_.find(signature.form);
  auto plans = found != families_.end() ? std::make_shared<Plans>(*found->second.plans)
                                        : std::make_shared<Plans>();
  plans->push_back(plan);
  by_example_[example] = plan;
  entries_[plan.get()] = added.begin();
  auto forget = llvm::make_scope_exit([&] { entries_.erase(plan.get()); });
  added.front().family = &*families_.try_emplace(signature.form).first;
  forget.release();

  added.front().family->second = {std::move(history), std::move(plans)};
  bytes_ += added.front().bytes;
  held_bytes_ += added.front().held_bytes;
  recent_.splice(recent_.begin(), added);
  note_use(*plan, mode);

  while (recent_.size() > 1 &&
         (recent_.size() > options_.max_plans || bytes_ > options_.max_plan_bytes ||
          held_bytes_ / held_bytes_per_plan_byte > options_.max_plan_bytes)) {
    evict_oldest(evicted);
  }
}

// The lock must be held for these two.
void PlanCache::evict_oldest(Entries& evicted) {
  const Entry& entry = recent_.back();
  auto rest = std::make_shared<Plans>(*entry.family->second.plans);
  std::erase(*rest, entry.plan);
  if (rest->empty()) {
    families_.erase(families_.find(entry.family->first));
  } else {
    entry.family->second.plans = std::move(rest);
  }
  entries_.erase(entry.plan.get());
  by_example_.erase(entry.example);
  bytes_ -= entry.bytes;
  held_bytes_ -= entry.held_bytes;
  evicted.splice(evicted.end(), recent_, std::prev(recent_.end()));
  ++eviction_count_;
}

void PlanCache::note_use(const RegionPlan& plan, CallMode mode) {
  const auto found = entries_.find(&plan);
  if (found == entries_.end() || found->second->is_pinned) {
    return;
  }
  Entry& entry = *found->second;
  entry.is_pinned = mode != CallMode::Real;
  if (entry.is_pinned) {
    bytes_ -= entry.bytes;
    held_bytes_ -= entry.held_bytes;
  }
  Entries& home = entry.is_pinned ? pinned_ : recent_;
  home.splice(home.begin(), recent_, found->second);
}

void PlanCache::add_stats(Module::Stats& stats) const {
  stats.plans = made_count_;
  stats.evictions = eviction_count_;
  stats.planning_time = std::chrono::nanoseconds(planning_nanoseconds_);
  const std::scoped_lock lock(mutex_);
  stats.plan_bytes = bytes_ + held_bytes_;
  for (const Entry& entry : pinned_) {
    stats.plan_bytes += entry.bytes + entry.held_bytes;
  }
}

std::vector<std::int64_t> PlanCache::thresholds() const {
  std::vector<std::int64_t> all;
  const std::scoped_lock lock(mutex_);
  for (const Entry& entry : pinned_) {
    llvm::append_range(all, entry.plan->thresholds);
  }
  return all;
}

}  // namespace taper
