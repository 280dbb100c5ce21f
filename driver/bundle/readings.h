// What a program reads from the elements of its tensors, which decides its branches and its sizes.
//
// A real rehearsal notes each reading. A dry one gets those answers again, or others in their
// place, and so reaches code that the examples' own elements would not.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "builtins/host.h"
#include "runtime/call_mode.h"
#include "trace/signature.h"

namespace taper::bundle {

class Readings {
 public:
  struct Reading {
    std::size_t place;
    std::vector<Value> answers{};  ///< For each visit. The last stands for any later ones.
    std::int64_t most = 0;         ///< For an int, the greatest that would be plausible.
    std::size_t visits = 0;        ///< In the latest rehearsal.
  };

  /// Another answer, for one of the readings.
  struct Change {
    std::size_t reading;
    Value answer;
    std::size_t first_visit = 0;
    std::size_t visit_count = 2;  ///< Not all, so that a loop can end.
  };

  /// In the order in which they were first met.
  std::vector<Reading> all;

  /// Before each rehearsal.
  void start(std::vector<Change> changes);

  /// Before each plan. Throws if made-up answers have kept a dry rehearsal going for too long.
  void step(const Signature& signature, CallMode mode);

  /// As `PlanSource::read_elements`.
  void read(std::size_t place, const HostCall& call, CallMode mode, llvm::function_ref<void()> run);

 private:
  void count_step(CallMode mode);

  std::vector<Change> changes_;
  std::map<std::size_t, std::size_t> by_place_;
  std::int64_t real_steps_ = 0;
  std::int64_t steps_ = 0;
  std::int64_t last_numel_ = 0;  // Of the largest tensor that the latest plan took.
};

}  // namespace taper::bundle
