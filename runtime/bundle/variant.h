// What a bundle holds for one instruction set: all that the interpreter asks of a compiler.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/cpu/product_launch.h"
#include "builtins/environment.h"
#include "builtins/gradient_use.h"
#include "runtime/argument_ranges.h"
#include "runtime/bundle/stream.h"
#include "runtime/region.h"

namespace taper::bundle {

struct Entry {
  ir::Schema signature;
  const ir::Graph* graph = nullptr;
  GradientUse gradients = GradientUse::None;
  std::vector<ArgumentRanges> ranges{};
};

/// What `Scripts` has been asked, and has answered. A null function is an answer too.
struct Answers {
  std::map<std::pair<const Operator*, Family>, const ir::Function*> decompositions;
  std::map<const Operator*, std::optional<Derivative>> derivatives;
  std::map<std::string, std::vector<const ir::Function*>, std::less<>> functions;
};

struct StoredPlan {
  std::shared_ptr<const RegionPlan> plan;
  /// The weights among its arguments, whose addresses are at those positions in its form.
  std::vector<std::pair<std::uint32_t, Value>> weights{};
};

struct StoredRegion {
  std::vector<StoredPlan> plans;  ///< Oldest first.
  std::vector<std::uint32_t> varying_lists;
};

struct Variant {
  std::vector<Entry> entries;
  Value state;
  Answers answers;
  std::map<Region::Key, StoredRegion> regions;
};

/// The settings' packed weights go along. When reading, it is those settings that the code gets.
void transfer(Stream& stream, Variant& variant, const cpu::ProductSettings& settings);

}  // namespace taper::bundle
