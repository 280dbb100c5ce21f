// Each *path* changes one bool, among the arguments or the readings, and is probed over the
// declared sizes and the ints that it reads. Other numbers get a few other values each.

#include "driver/bundle/exploration.h"

#include <limits>
#include <optional>
#include <utility>

#include "driver/size_probes.h"

namespace taper::bundle {
namespace {

constexpr std::size_t max_probed_ints = 8;
constexpr std::size_t max_paths = 256;

struct Path {
  std::vector<Readings::Change> changes{};
  std::vector<std::pair<std::size_t, Value>> arguments{};
};

std::vector<Value> other_values(const Value& number) {
  constexpr double huge = std::numeric_limits<float>::max();
  switch (number.kind()) {
    case Value::Kind::Bool:
      return {!number.to_bool()};
    case Value::Kind::Int:
      return {0, 1, 2, number.to_int() / 2, static_cast<std::uint64_t>(number.to_int()) + 1, -1};
    case Value::Kind::Float:
      return {0.0, 1.0, number.to_float() / 3, huge, -huge};
    default:
      return {};
  }
}

class Explorer {
 public:
  Explorer(const CompiledFunction& function, const ExampleCalls& calls, Recorder& recorder)
      : function_(function), calls_(calls), recorder_(recorder), readings_(recorder.readings) {
    check_ranges(calls.ranges);
    typical_ = distinct_sizes(calls.ranges, 1);
    std::ranges::transform(calls.ranges, std::back_inserter(largest_), &SizeRange::max);
  }

  ArgumentRanges run() {
    if (!rehearse(typical_, {}, CallMode::Rehearsal)) {
      rehearse(largest_, {}, CallMode::Rehearsal);
    }
    Shape smallest;
    std::ranges::transform(calls_.ranges, std::back_inserter(smallest), &SizeRange::min);
    rehearse(smallest, {});
    probe({});
    if (!has_succeeded_) {
      throw Error(*failure_);
    }

    for (const auto [index, argument] : llvm::enumerate(calls_.arguments_at(typical_))) {
      for (const Value& other : other_values(argument)) {
        follow({{}, {{index, other}}}, other);
      }
    }
    for (std::size_t next = 0; next < pending_.size() && next < max_paths; ++next) {
      const Path path = pending_[next];
      follow(path, path.changes.back().answer);
    }
    return std::move(ranges_);
  }

 private:
  // Gives whether the call ran to its end.
  bool rehearse(ShapeRef sizes, const Path& path, CallMode mode = CallMode::DryRehearsal) {
    if (!examples_ || examples_->first != Shape(sizes)) {
      examples_.emplace(Shape(sizes), calls_.arguments_at(sizes));
      ranges_.widen(examples_->second);
    }
    BoundArguments arguments = examples_->second;
    for (const auto& [index, value] : path.arguments) {
      arguments[index] = value;
    }
    readings_.start(path.changes);
    const bool is_made_up = !path.changes.empty() || !path.arguments.empty();
    bool has_ended = false;
    try {
      function_.rehearse(recorder_.executor(), arguments, {.seed = 0}, mode);
      has_succeeded_ = has_ended = true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Runtime && !is_made_up) {
        throw;
      }
      failure_ = failure_ ? failure_ : error;
    }
    queue_readings(path);
    return has_ended;
  }

  // A reading is changed on the path that first reached it.
  void queue_readings(const Path& path) {
    for (const auto [index, reading] : llvm::enumerate(readings_.all)) {
      if (reading.visits == 0 || reading.answers.empty() || !queued_.insert(index).second) {
        continue;
      }
      for (const std::size_t visit :
           std::set<std::size_t>{0, std::min<std::size_t>(1, reading.answers.size() - 1),
                                 reading.answers.size() - 1}) {
        for (const Value& other : other_values(reading.answers[visit])) {
          pending_.emplace_back(path).changes.push_back({index, other, visit, 1});
        }
      }
    }
  }

  // Only a path that has shown something new is worth all the sizes.
  void follow(const Path& path, const Value& changed) {
    const std::size_t before = recorder_.discoveries();
    rehearse(typical_, path);
    if (recorder_.discoveries() > before || changed.kind() == Value::Kind::Bool) {
      probe(path);
    }
  }

  void probe(const Path& path) {
    rehearse(largest_, path);
    std::vector<SizeRange> ranges = calls_.ranges;
    std::vector<std::size_t> ints;
    for (const auto [index, reading] : llvm::enumerate(readings_.all)) {
      if (reading.visits > 0 && reading.most > 0 && ints.size() < max_probed_ints) {
        ranges.push_back({fmt::format("reading {}", index), 0, reading.most});
        ints.push_back(index);
      }
    }
    const auto makes_plan = [&](ShapeRef values) {
      const std::size_t before = recorder_.discoveries();
      Path changed{{}, path.arguments};
      for (const auto [index, value] : llvm::zip(ints, values.drop_front(calls_.ranges.size()))) {
        changed.changes.push_back({index, value});
      }
      llvm::append_range(changed.changes, path.changes);
      rehearse(values.take_front(calls_.ranges.size()), changed);
      return recorder_.discoveries() > before;
    };
    probe_ranges(ranges, {makes_plan, [] { return true; }, [&] { return recorder_.thresholds(); }});
  }

  const CompiledFunction& function_;
  const ExampleCalls& calls_;
  Recorder& recorder_;
  Readings& readings_;
  Shape typical_;
  Shape largest_;

  std::optional<std::pair<Shape, BoundArguments>> examples_;  // The latest.
  ArgumentRanges ranges_;
  std::vector<Path> pending_;
  std::set<std::size_t> queued_;
  std::optional<Error> failure_;
  bool has_succeeded_ = false;
};

}  // namespace

ArgumentRanges explore(const CompiledFunction& function, const ExampleCalls& calls,
                       Recorder& recorder) {
  return Explorer(function, calls, recorder).run();
}

}  // namespace taper::bundle
