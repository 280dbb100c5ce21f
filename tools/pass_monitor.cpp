#include "tools/pass_monitor.h"

#include <algorithm>

#include "core/error.h"
#include "ir/printer.h"
#include "ir/verifier.h"
#include "tools/test_input.h"

namespace taper::tools {

void PassMonitor::attach(passes::Options& options) {
  const ir::FindOverloads operators = ir::overloads_in(options.environment.operators);
  options.around_pass = [this, operators](const passes::Pass& pass,
                                          llvm::function_ref<const ir::Graph&()> run) {
    const ir::Graph* graph = nullptr;
    Total& total = totals_[std::string(pass.name)];
    ++total.runs;
    total.time += time_once([&] { graph = &run(); });

    if (settings_.prints) {
      fmt::print(
          stderr, "{} IR after {}\n{}", split_marker, pass.name,
          ir::print(*graph, operators, {settings_.abridges ? ir::abridged : ir::OmitElements()}));
    }
    try {
      if (settings_.verifies) {
        ir::verify(*graph);
      }
    } catch (const Error& error) {
      fail(ErrorKind::Compile, "the pass '{}' left invalid IR:\n{}", pass.name, error.what());
    }
  };
}

std::string PassMonitor::timing_report() const {
  std::vector<std::pair<std::string_view, Total>> rows(totals_.begin(), totals_.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.time; });

  Total all;
  for (const auto& [name, total] : rows) {
    all.runs += total.runs;
    all.time += total.time;
  }
  rows.emplace_back("total", all);

  std::string report =
      fmt::format("{:>10} {:>6} {:>5}  {}\n", "time (ms)", "share", "runs", "pass");
  for (const auto& [name, total] : rows) {
    const double share = all.time.count() > 0 ? total.time / all.time : 0;
    report += fmt::format("{:10.3f} {:5.1f}% {:5}  {}\n", total.time.count() / 1000, 100 * share,
                          total.runs, name);
  }
  return report;
}

}  // namespace taper::tools
