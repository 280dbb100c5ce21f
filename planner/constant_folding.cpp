#include "planner/constant_folding.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/xxhash.h>

#include "backends/kernel/kernel.h"
#include "core/dtype.h"
#include "core/same_constant.h"
#include "core/value.h"

namespace taper {
namespace {

// Widening half weights to float32 is within this.
constexpr double max_growth = 2;
constexpr double max_bytes_of_any_growth = 64 << 10;

// What is known of a step that is the same in every call.
struct Fixed {
  std::pair<std::uint64_t, std::uint64_t> digest;  // Of how it is computed.
  double weight_bytes = 0;                         // Of the constant tensors that it follows from.
  bool is_costly = false;
  bool is_too_large = false;  // To be kept, although what follows from it may be.
};

double bytes_of(const SizedLayout& layout) {
  return static_cast<double>(layout.numel().example() * element_size(layout.dtype));
}

// A check must fail in the call that reaches it, and a user's kernel may do anything.
bool may_fold(const Step& step) {
  const auto is_fixed = [](const View& view) {
    return view.is_constant() && view.offset.is_constant();
  };
  const bool is_external =
      step.kind == StepKind::Call && step.details->callee->library_call->routine != Routine::Matmul;
  return step.slot == no_slot && !step.size && step.kind != StepKind::Empty && !step.is_write() &&
         step.opcode != Opcode::Check && !is_external && step.layout.is_constant() &&
         llvm::all_of(step.operands, is_fixed);
}

std::optional<Fixed> describe(const Step& step, llvm::ArrayRef<std::optional<Fixed>> earlier) {
  Fixed fixed{.is_costly = step.kind == StepKind::Call || step.kind == StepKind::Reduce ||
                           step.kind == StepKind::Scan || kernel::cost_of(step.opcode) > 1};
  llvm::SmallVector<std::uint64_t, 32> words = {
      static_cast<std::uint64_t>(step.kind), static_cast<std::uint64_t>(step.opcode),
      static_cast<std::uint64_t>(step.device), hash_constant(step.value), step.dims.size()};
  const auto add_layout = [&](const SizedLayout& layout) {
    words.append({static_cast<std::uint64_t>(layout.dtype), layout.rank()});
    for (const Size dim : llvm::concat<const Size>(layout.sizes, layout.strides)) {
      words.push_back(dim.example());
    }
  };
  llvm::append_range(words, step.dims);
  add_layout(step.layout);
  for (const View& operand : step.operands) {
    const std::optional<Fixed>& source = earlier[operand.step];
    if (!source) {
      return std::nullopt;
    }
    add_layout(operand);
    words.append({static_cast<std::uint64_t>(operand.offset.example()), source->digest.first,
                  source->digest.second});
    fixed.weight_bytes = step.kind == StepKind::Concatenate
                             ? fixed.weight_bytes + source->weight_bytes
                             : std::max(fixed.weight_bytes, source->weight_bytes);
    fixed.is_costly |= source->is_costly && source->weight_bytes > 0;
  }

  fixed.weight_bytes = step.kind == StepKind::Input ? bytes_of(step.layout) : fixed.weight_bytes;
  const double most = std::max(max_growth * fixed.weight_bytes, max_bytes_of_any_growth);
  fixed.is_too_large = fixed.weight_bytes > 0 && bytes_of(step.layout) > most;
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(
      {reinterpret_cast<const std::uint8_t*>(words.data()), words.size() * sizeof(words[0])});
  fixed.digest = {hash.low64, hash.high64};
  return fixed;
}

std::vector<std::optional<Fixed>> find_fixed(const Trace& trace) {
  // What is returned must be new in each call, and so must what is written to.
  llvm::DenseSet<StepId> must_be_new;
  for (const Product& product : trace.products) {
    if (product.kind == Value::Kind::Tensor) {
      must_be_new.insert(product.view.step);
    }
  }
  for (const Step& step : trace.steps) {
    if (step.is_write()) {
      must_be_new.insert(step.operands[0].step);
    }
  }

  std::vector<std::optional<Fixed>> fixed;
  for (const auto [id, step] : llvm::enumerate(trace.steps)) {
    const bool is_new =
        must_be_new.contains(id) || (step.kind == StepKind::Call && must_be_new.contains(id + 1));
    fixed.push_back(may_fold(step) && !is_new ? describe(step, fixed) : std::nullopt);
  }
  return fixed;
}

// The last fixed steps: those that the rest of the trace reads.
std::vector<StepId> find_worth_folding(const Trace& trace,
                                       llvm::ArrayRef<std::optional<Fixed>> fixed) {
  std::vector<bool> runs = find_live_steps(trace);
  for (const auto [id, facts] : llvm::enumerate(fixed)) {
    runs[id] = runs[id] && !facts;
  }
  std::vector<StepId> chosen;
  for (std::size_t id = trace.steps.size(); id-- > 0;) {
    const Step& reader = trace.steps[id];
    for (const View& operand : runs[id] ? llvm::ArrayRef(reader.operands) : std::nullopt) {
      const Step& step = trace.steps[operand.step];
      const std::optional<Fixed>& facts = fixed[operand.step];
      if (facts && (facts->is_too_large || step.kind == StepKind::Call)) {
        runs[operand.step] = true;
      } else if (facts && facts->weight_bytes > 0 && step.kind != StepKind::Input &&
                 step.layout.numel() > 1 && (facts->is_costly || reader.needs_no_kernel())) {
        chosen.push_back(operand.step);
      }
    }
  }
  std::ranges::sort(chosen);
  chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
  return chosen;
}

}  // namespace

void FoldedConstants::fold(Trace& trace, Compute compute) {
  const auto is_weight = [](const Step& step) {
    return step.kind == StepKind::Input && step.slot == no_slot;
  };
  if (llvm::none_of(trace.steps, is_weight)) {
    return;
  }
  const std::vector<std::optional<Fixed>> fixed = find_fixed(trace);
  const std::vector<StepId> chosen = find_worth_folding(trace, fixed);

  std::map<StepId, Value> values;
  Trace missing;
  for (const std::scoped_lock lock(mutex_); const StepId id : chosen) {
    const auto entry = entries_.find(fixed[id]->digest);
    if (std::shared_ptr<void> result =
            entry != entries_.end() ? entry->second.result.lock() : nullptr) {
      values[id] = ValueAccess::make(Value::Kind::Tensor, std::move(result));
    } else {
      missing.products.push_back({static_cast<Slot>(missing.products.size()),
                                  Value::Kind::Tensor,
                                  {trace.steps[id].layout, id}});
    }
  }

  if (!missing.products.empty()) {
    auto sources = std::make_shared<std::vector<Value>>();
    for (const auto [step, facts] : llvm::zip(trace.steps, fixed)) {
      missing.steps.push_back(facts ? step : Step{StepKind::Empty});
      if (is_weight(step)) {
        sources->push_back(step.value);
      }
    }
    const std::vector<Product> products = missing.products;
    const std::vector<Value> results = compute(std::move(missing));
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [](const auto& entry) { return entry.second.result.expired(); });
    for (const auto& [product, result] : llvm::zip(products, results)) {
      entries_[fixed[product.view.step]->digest] = {ValueAccess::watch(result), sources};
      values[product.view.step] = result;
    }
  }

  for (auto& [id, value] : values) {
    Step& step = trace.steps[id];
    step = {.kind = StepKind::Input,
            .layout = step.layout,
            .value = std::move(value),
            .memory = id,
            .device = step.device};
  }
}

}  // namespace taper
