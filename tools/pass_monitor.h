// Watches passes run, for `--print-after-all`, `--verify-each` and `--time-passes`.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "ir/literal.h"
#include "passes/pipeline.h"
#include "tools/benchmark.h"

namespace taper::tools {

class PassMonitor {
 public:
  struct Settings {
    bool prints = false;  ///< The IR after each pass, on the standard error.
    bool verifies = false;
    bool abridges = false;  ///< Whether large tensors are left out of what it prints.
  };

  explicit PassMonitor(Settings settings) : settings_(settings) {}

  /// Watches the passes that run with these options, which must not outlive the monitor.
  void attach(passes::Options& options);

  /// A table of the passes that have run, the slowest first.
  std::string timing_report() const;

 private:
  struct Total {
    int runs = 0;
    Microseconds time{};
  };

  Settings settings_;
  std::map<std::string, Total> totals_;
};

}  // namespace taper::tools
