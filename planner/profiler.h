// Times each launch, for `taper-run --profile`.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "backends/kernel/kernel.h"
#include "backends/launch.h"

namespace taper {

/// Safe to use from many threads.
class Profiler {
 public:
  /// The launch with code that times it. The profiler must outlive that.
  std::shared_ptr<const Code> timed(const Trace& trace, const Launch& launch);

  /// Forgets the times so far, such as those of a first call with cold caches.
  void reset();

  /// A row for each kind of launch, slowest first, with its figures for one of `calls` calls.
  std::string table(std::int64_t calls) const;

 private:
  struct Totals {
    std::chrono::duration<double, std::micro> time{};
    std::int64_t launches = 0;
    double bytes = 0;
    double operations = 0;
  };
  /// Its source lines, and what it does.
  using Label = std::pair<std::string, std::string>;

  class TimedCode;

  mutable std::mutex mutex_;
  std::map<Label, Totals> totals_;
};

/// `model.py:7-9`: the lines that the steps came from, in the file of the last.
std::string source_lines(const Trace& trace, llvm::ArrayRef<StepId> steps);

}  // namespace taper
