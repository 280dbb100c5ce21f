#include "driver/bundle/readings.h"

#include <algorithm>
#include <array>
#include <utility>

#include "builtins/effects.h"
#include "core/error.h"
#include "runtime/deep_copy.h"

namespace taper::bundle {
namespace {

bool gives_elements(const ir::Node& node) {
  return node.outputs().size() == 1 && host_operator_of(node).kind == HostKind::Reads &&
         !holds_tensors(node.output()->type) && !has_trait(node, Trait::ObservesIdentity);
}

// For a reading that no real rehearsal has reached.
Value made_up_answer(const HostCall& call) {
  const ir::Type& type = call.node->output()->type;
  const std::array<Value, 4> by_category = {false, 1, 1.0, std::complex(1.0)};
  if (type.is(ir::TypeKind::Number) && call[0].kind() == Value::Kind::Tensor) {
    return by_category.at(static_cast<std::size_t>(category_of(tensor_of(call[0]).dtype)));
  }
  const auto* found = std::ranges::find(by_category, type, ir::type_of);
  return found != by_category.end()      ? *found
         : type.is(ir::TypeKind::String) ? Value("")
                                         : Value::list({});
}

}  // namespace

void Readings::start(std::vector<Change> changes) {
  changes_ = std::move(changes);
  steps_ = 0;
  for (Reading& reading : all) {
    reading.visits = 0;
  }
}

void Readings::count_step(CallMode mode) {
  constexpr std::int64_t spare_steps = 256;
  real_steps_ += mode == CallMode::Rehearsal ? 1 : 0;
  steps_ += steps_ > 0 ? 1 : 0;
  if (steps_ > (2 * real_steps_) + spare_steps && mode == CallMode::DryRehearsal) {
    fail("the rehearsal does not end");
  }
}

void Readings::step(const Signature& signature, CallMode mode) {
  count_step(mode);
  last_numel_ = 0;
  for (const TensorImpl* tensor : signature.tensors) {
    last_numel_ = std::max(last_numel_, tensor->numel());
  }
}

void Readings::read(std::size_t place, const HostCall& call, CallMode mode,
                    llvm::function_ref<void()> run) {
  if (!gives_elements(*call.node)) {
    return run();
  }
  steps_ = std::max<std::int64_t>(steps_, 1);  // Until a reading, nothing has been made up.
  count_step(mode);
  const std::size_t index = by_place_.try_emplace(place, all.size()).first->second;
  Reading& reading = index < all.size() ? all[index] : all.emplace_back(Reading{place});
  const std::size_t visit = reading.visits++;
  if (mode == CallMode::Rehearsal) {
    run();
    reading.answers.resize(visit);
    replace_with_copies(reading.answers.emplace_back(call.result()));
    return;
  }

  if (reading.answers.empty()) {
    reading.answers.push_back(made_up_answer(call));
  }
  Value answer = reading.answers[std::min(visit, reading.answers.size() - 1)];
  const bool is_int = answer.kind() == Value::Kind::Int;
  // An int is most often a count of elements, or an index of one.
  constexpr std::int64_t largest = std::int64_t{1} << 24;
  const std::int64_t most =
      is_int ? std::min(
                   std::max(last_numel_, 4 * std::clamp<std::int64_t>(answer.to_int(), 0, largest)),
                   largest)
             : 0;
  reading.most = std::max(reading.most, most);
  for (const Change& change : changes_) {
    if (change.reading == index && change.answer.kind() == answer.kind() &&
        visit - change.first_visit < change.visit_count) {
      answer = is_int ? std::min(change.answer.to_int(), most) : change.answer;
    }
  }
  replace_with_copies(call.result() = answer);
}

}  // namespace taper::bundle
