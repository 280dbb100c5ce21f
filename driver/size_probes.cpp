#include "driver/size_probes.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "core/error.h"

namespace taper {
namespace {

struct Effort {
  double most_for_all;  // Combinations that are all tried.
  std::int64_t small_sizes;
  int quiet_run;
};
constexpr Effort cheap_effort{4096, 64, 512};
constexpr Effort costly_effort{64, 4, 32};

// With a plan for each size, as on a GPU, no run would ever be quiet.
constexpr int max_new_plans = 1024;

class RangeProbes {
 public:
  RangeProbes(llvm::ArrayRef<SizeRange> ranges, const Prober& prober)
      : ranges_(ranges), prober_(prober) {}

  void run() {
    // These two let every size vary from the second plan on.
    probe(distinct_sizes(ranges_, 0));
    probe(distinct_sizes(ranges_, 1));
    const Effort effort = prober_.is_cheap() ? cheap_effort : costly_effort;

    Shape counts;
    double total = 1;
    for (const SizeRange& range : ranges_) {
      total *= static_cast<double>(counts.emplace_back(range.max - range.min + 1));
    }
    if (total <= effort.most_for_all) {
      return probe_each(
          counts, [&](std::size_t axis, std::int64_t index) { return ranges_[axis].min + index; });
    }

    if (std::pow(3.0, ranges_.size()) <= effort.most_for_all) {
      probe_each(Shape(ranges_.size(), 3), [&](std::size_t axis, std::int64_t index) {
        return index == 0 ? ranges_[axis].min : index == 1 ? 2 : ranges_[axis].max;
      });
    }
    for (std::int64_t size = 0; size <= effort.small_sizes; ++size) {
      probe_size(size);
    }
    for (int quiet = 0; quiet < effort.quiet_run; ++quiet) {
      const int before = new_plans_;
      probe_thresholds();
      probe(random_sizes());
      quiet = new_plans_ > before ? 0 : quiet;
    }
  }

 private:
  void probe(Shape sizes) {
    for (auto&& [size, range] : llvm::zip(sizes, ranges_)) {
      size = std::clamp(size, range.min, range.max);
    }
    if (tried_.insert(sizes).second && prober_.makes_plan(sizes) && ++new_plans_ > max_new_plans) {
      fail(ErrorKind::Resource, "these ranges need more than {} plans; narrow them", max_new_plans);
    }
  }

  void probe_each(ShapeRef counts,
                  llvm::function_ref<std::int64_t(std::size_t, std::int64_t)> size_at) {
    for_each_index(counts, [&](ShapeRef index) {
      Shape sizes;
      for (const auto [axis, position] : llvm::enumerate(index)) {
        sizes.push_back(size_at(axis, position));
      }
      probe(sizes);
    });
  }

  // In each range that holds it, with the other sizes at either end or in between.
  void probe_size(std::int64_t size) {
    for (const auto [axis, range] : llvm::enumerate(ranges_)) {
      for (Shape sizes : {Shape(ranges_.size(), 0), distinct_sizes(ranges_, 0), random_sizes()}) {
        sizes[axis] = size;
        if (size >= range.min && size <= range.max) {
          probe(sizes);
        }
      }
    }
  }

  void probe_thresholds() {
    if (std::exchange(plans_with_known_thresholds_, new_plans_) == new_plans_) {
      return;
    }
    for (const std::int64_t threshold : prober_.thresholds()) {
      if (thresholds_.insert(threshold).second) {
        for (const std::int64_t size : {threshold - 1, threshold, threshold + 1}) {
          probe_size(size);
        }
      }
    }
  }

  // Ends, small sizes and equal sizes all come up often.
  Shape random_sizes() {
    Shape sizes;
    for (const SizeRange& range : ranges_) {
      const double count = static_cast<double>(range.max - range.min) + 1;
      const double fraction = std::uniform_real_distribution<>()(random_);
      const std::array<std::int64_t, 6> choices = {
          range.min,
          range.max,
          sizes.empty() ? range.min + 1 : sizes[random_() % sizes.size()],
          range.min + static_cast<std::int64_t>(fraction * count),
          range.min + static_cast<std::int64_t>(std::pow(count, fraction)),
          range.min + static_cast<std::int64_t>(std::pow(count, fraction * fraction))};
      sizes.push_back(choices.at(random_() % choices.size()));
    }
    return sizes;
  }

  llvm::ArrayRef<SizeRange> ranges_;
  const Prober& prober_;
  std::set<Shape> tried_;
  std::set<std::int64_t> thresholds_;
  int new_plans_ = 0;
  int plans_with_known_thresholds_ = -1;
  std::mt19937_64 random_{0};  // NOLINT(cert-msc51-cpp): the same plans in every run.
};

}  // namespace

void check_ranges(llvm::ArrayRef<SizeRange> ranges) {
  constexpr std::int64_t largest = std::int64_t{1} << 31;
  for (const auto& [name, min, max] : ranges) {
    if (min < 0 || min > max || max > largest) {
      fail(ErrorKind::Input, "the size '{}' cannot range from {} to {}", name, min, max);
    }
    if (std::ranges::count(ranges, name, &SizeRange::name) > 1) {
      fail(ErrorKind::Input, "the size '{}' is declared twice", name);
    }
  }
}

Shape distinct_sizes(llvm::ArrayRef<SizeRange> ranges, int choice) {
  constexpr std::int64_t typical = 32;
  Shape sizes;
  for (const SizeRange& range : ranges) {
    const std::int64_t least = std::clamp<std::int64_t>(2, range.min, range.max);
    std::int64_t size = std::clamp(typical - (2 * std::ssize(sizes)), least, range.max);
    while (size > least + 1 && llvm::is_contained(sizes, size)) {
      --size;
    }
    sizes.push_back(size);
  }
  // The other choice is a neighbour, which may then be 1.
  for (auto&& [size, range] : llvm::zip(sizes, ranges)) {
    size = choice == 1 ? size : size > range.min ? size - 1 : std::min(size + 1, range.max);
  }
  return sizes;
}

void probe_ranges(llvm::ArrayRef<SizeRange> ranges, const Prober& prober) {
  check_ranges(ranges);
  RangeProbes(ranges, prober).run();
}

}  // namespace taper
