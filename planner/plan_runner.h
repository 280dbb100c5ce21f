// Runs plans.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/memory_pool.h"
#include "planner/plan.h"
#include "trace/signature.h"

namespace taper {

/// Holds what one thread needs, so that a run allocates nothing but its results.
class PlanRunner {
 public:
  explicit PlanRunner(MemoryPool& pool) : pool_(pool) {}

  /// Starts the stream that seeds are drawn from.
  void seed(std::uint64_t seed) { random_state_ = seed; }
  /// The seed that would repeat the draws from here on.
  std::uint64_t random_state() const { return random_state_; }

  /// Whether the plan serves a signature of its form. If so, it is ready to run. If not, `reason`
  /// is told why.
  bool bind(const Plan& plan, Signature& signature, std::string* reason = nullptr);

  /// Runs the plan that was bound last, and leaves its products in the signature's slots.
  /// Without `launches`, their elements are not computed.
  void run(const Plan& plan, Value* slots, bool launches = true);

  /// Call after each call. It frees an arena that is far larger than recent calls have needed.
  void trim();

 private:
  std::uint64_t next_seed();
  void bind_buffers(const Plan& plan, const Value* slots);
  void launch(const Plan& plan);
  Value build(const Plan::Product& product, const Plan& plan, const Value* slots) const;

  MemoryPool& pool_;
  std::uint64_t random_state_ = 0;
  std::vector<std::int64_t> table_;
  const std::int64_t* sizes_ = nullptr;  // That, or the plan's own.

  std::shared_ptr<Storage> arena_;
  std::int64_t arena_needed_ = 0;  // By this call.
  int calls_with_room_to_spare_ = 0;
  std::shared_ptr<Storage> gpu_arena_;  // Held for one run only: the next may have another stream.

  // By buffer.
  std::vector<std::byte*> starts_;
  std::vector<std::shared_ptr<Storage>> results_;

  std::vector<std::byte*> addresses_;
  std::vector<std::int64_t> parameters_;
};

}  // namespace taper
