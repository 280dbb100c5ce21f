#include "driver/bundle/recorder.h"

#include "core/error.h"
#include "runtime/bundle/bundled_module.h"
#include "trace/gradients/tensors.h"

namespace taper::bundle {
namespace {

// A weight that an operator was stepped into with is known by its address.
StoredPlan stored_plan(std::shared_ptr<const RegionPlan> plan, const Signature& signature) {
  StoredPlan stored{std::move(plan)};
  for (const Value& argument :
       llvm::ArrayRef(signature.slots).take_front(signature.argument_count)) {
    for_each_tensor_in(argument, [&](const Value& tensor) {
      for (const auto [position, word] :
           llvm::enumerate(llvm::is_contained(signature.constants, &tensor_of(tensor))
                               ? ShapeRef(signature.form)
                               : ShapeRef())) {
        if (word == reinterpret_cast<std::intptr_t>(identity_of(tensor))) {
          stored.weights.emplace_back(position, tensor);
        }
      }
    });
  }
  return stored;
}

}  // namespace

Recorder::Recorder(const passes::Options& passes, const Options& options)
    : scripts_(passes.environment.scripts),
      environment_{passes.environment.operators, passes.environment.builtins, *this},
      executor_(environment_, *this, options) {
  const int own = usable_vector_bits();
  if (own == 0 || options.backend != Backend::CPU) {
    fail(ErrorKind::Unsupported,
         "writing a bundle takes the CPU backend, on an x86-64 processor with AVX2");
  }
  sets_.emplace_back(own == 256 ? 512 : 256, passes, options);
  sets_.emplace_back(own, passes, options);
  sets_.front().planner.folder = &sets_.back().planner;
}

const ir::Function* Recorder::decomposition(const Operator& op) const {
  return answers_.decompositions[{&op, Family::Dense}] = scripts_.decomposition(op);
}

const ir::Function* Recorder::composite_decomposition(const Operator& op, Family family) const {
  return answers_.decompositions[{&op, family}] = scripts_.composite_decomposition(op, family);
}

const Derivative* Recorder::derivative(const Operator& op) const {
  const Derivative* found = scripts_.derivative(op);
  answers_.derivatives.try_emplace(&op, found != nullptr ? std::optional(*found) : std::nullopt);
  return found;
}

std::vector<const ir::Function*> Recorder::functions(std::string_view name) const {
  return answers_.functions[std::string(name)] = scripts_.functions(name);
}

std::shared_ptr<const RegionPlan> Recorder::find(const Region& region, Signature& signature,
                                                 PlanRunner& runner, CallMode mode) {
  readings.step(signature, mode);
  std::shared_ptr<const RegionPlan> plan;
  for (InstructionSet& set : sets_) {
    plan = set.cache.find(region, signature, runner, mode);
    if (!plan->stops_at_error && known_.insert(plan.get()).second) {
      set.regions[region.key].plans.push_back(stored_plan(plan, signature));
    }
  }
  return plan;
}

bool Recorder::varies_in_length(const Region& region, std::size_t input, std::size_t length) {
  const bool differs =
      first_lengths_.try_emplace({region.key, input}, length).first->second != length;
  if (llvm::is_contained(sets_.front().regions[region.key].varying_lists, input)) {
    return true;
  }
  if (differs) {
    ++varying_lists_;
    llvm::for_each(sets_, [&](InstructionSet& set) {
      set.regions[region.key].varying_lists.push_back(input);
    });
  }
  return differs;
}

std::vector<std::int64_t> Recorder::thresholds() const {
  std::vector<std::int64_t> all = sets_.front().cache.thresholds();
  llvm::append_range(all, sets_.back().cache.thresholds());
  return all;
}

void Recorder::write(FileWriter& file, const Variant& common) {
  const OperatorRegistry built_in;
  for (InstructionSet& set : sets_) {
    Variant variant{common.entries, common.state, answers_, set.regions};
    Stream stream(file);
    stream.operators = &built_in;
    transfer(stream, variant, {set.vector_bits, 1, set.planner.packed_weights()});
    file.directory.variants.emplace_back(set.vector_bits, file.add(std::move(stream.written)));
  }
  std::ranges::sort(file.directory.variants);
}

}  // namespace taper::bundle
