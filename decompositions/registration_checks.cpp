#include "decompositions/registration_checks.h"

#include <algorithm>
#include <string>

#include <llvm/ADT/StringExtras.h>

#include "core/error.h"
#include "decompositions/signature_fit.h"

namespace taper {
namespace {

std::string overload_name(const Operator* op) {
  return op->name + "." + (op->overload.empty() ? "default" : op->overload);
}

bool is_replaceable(const Operator* op) {
  return !op->host && op->primitive == nullptr && op->original == nullptr;
}

[[noreturn]] void reject_unknown(const Target& target, const OperatorRegistry& operators) {
  const std::vector<const Operator*> others = operators.overloads(target.name);
  if (!others.empty()) {
    fail_at(target.location, "unknown operator {}.{}; its overloads are {}", target.name,
            target.overload, llvm::join(llvm::map_range(others, overload_name), ", "));
  }

  constexpr unsigned farthest = 2;
  const auto distance = [&](llvm::StringRef name) {
    return name.edit_distance(target.name, true, farthest);
  };
  const std::vector<std::string> names = operators.names();
  const std::string& nearest = *std::ranges::min_element(names, {}, distance);
  fail_at(target.location, "unknown operator {}; {}", target.name,
          distance(nearest) <= farthest ? fmt::format("did you mean {}?", nearest)
                                        : "define it first, or see taper-opt --list-operators");
}

// The candidate that the function comes closest to says most about what to change.
[[noreturn]] void reject_misfit(const frontend::Script& script,
                                const frontend::Definition& definition,
                                llvm::ArrayRef<const Operator*> candidates,
                                const OperatorRegistry& operators) {
  const auto misfit_of = [&](const Operator* op) {
    return fit_decomposition(script, definition, *op).misfit;
  };
  const Operator& op = **std::ranges::max_element(candidates, {}, [&](const Operator* candidate) {
    return std::pair(candidate->parameters.size() == definition.parameters.size(),
                     misfit_of(candidate)->parameter);
  });

  std::vector<const Operator*> fitting = operators.overloads(op.name);
  std::erase_if(fitting,
                [&](const Operator* other) { return !is_replaceable(other) || misfit_of(other); });
  const std::string hint =
      fitting.empty() ? ""
                      : fmt::format(". As it is, it fits {}",
                                    llvm::join(llvm::map_range(fitting, overload_name), " and "));

  const Misfit misfit = *misfit_of(&op);
  fail_at(
      misfit.parameter ? definition.parameters[*misfit.parameter].location : definition.location,
      "'{}' does not fit {}: {}{}", definition.name, ir::to_string(op), misfit.reason, hint);
}

}  // namespace

void require_annotations(const frontend::Definition& definition) {
  for (const frontend::Definition::Parameter& parameter : definition.parameters) {
    if (!parameter.is_annotated) {
      fail_at(parameter.location,
              "parameter '{0}' of '{1}' has no type annotation; add one, as in '{0}: Tensor'",
              parameter.name, definition.name);
    }
  }
  if (!definition.is_return_annotated) {
    fail_at(definition.location, "'{}' has no return annotation; add one, as in '-> Tensor'",
            definition.name);
  }
}

std::vector<const Operator*> require_overloads(const Target& target,
                                               const OperatorRegistry& operators) {
  std::vector<const Operator*> overloads = operators.overloads(target.name);
  if (!target.overload.empty()) {
    std::erase_if(overloads, [&](const Operator* op) {
      return op->qualified_name() != target.qualified_name();
    });
  }
  if (overloads.empty()) {
    reject_unknown(target, operators);
  }
  return overloads;
}

std::vector<FittingOverload> require_fitting_overloads(const frontend::Script& script,
                                                       const frontend::Definition& definition,
                                                       llvm::ArrayRef<Target> targets,
                                                       const OperatorRegistry& operators) {
  std::vector<const Operator*> candidates;
  std::vector<FittingOverload> fitting;
  for (const Target& target : targets) {
    const std::vector<const Operator*> overloads = require_overloads(target, operators);
    if (llvm::none_of(overloads, is_replaceable)) {
      fail_at(target.location, "{} is {}, and cannot be replaced; decompose {} instead",
              target.qualified_name(),
              overloads.front()->host ? "computed on the host" : "a primitive",
              overloads.front()->host ? "a tensor operator" : "the aten operator that uses it");
    }
    std::vector<FittingOverload> found;
    for (const Operator* op : llvm::make_filter_range(overloads, is_replaceable)) {
      candidates.push_back(op);
      if (DecompositionFit fit = fit_decomposition(script, definition, *op); !fit.misfit) {
        const bool is_tentative = target.overload.empty() && !fit.is_exact;
        found.push_back({op, std::move(fit), is_tentative});
      }
    }
    const bool has_exact = !llvm::all_of(found, std::mem_fn(&FittingOverload::is_tentative));
    llvm::copy_if(found, std::back_inserter(fitting),
                  [&](const FittingOverload& each) { return !has_exact || !each.is_tentative; });
  }
  if (fitting.empty()) {
    reject_misfit(script, definition, candidates, operators);
  }
  return fitting;
}

std::vector<std::pair<const Operator*, Derivative>> require_fitting_derivatives(
    const std::shared_ptr<const ir::Function>& function, const Target& target,
    const OperatorRegistry& operators) {
  std::vector<std::pair<const Operator*, Derivative>> fitting;
  std::optional<Error> first_misfit;
  for (const Operator* op : require_overloads(target, operators)) {
    // A form that writes is differentiated by way of the one that it is derived from.
    const bool is_derived = target.overload.empty() && is_built_in(op->name) &&
                            llvm::any_of(op->parameters, std::mem_fn(&ir::Parameter::is_written));
    try {
      if (!op->host && !is_derived) {
        fitting.emplace_back(op, bind_derivative(function, *op));
      }
    } catch (const Error& error) {
      first_misfit = first_misfit.value_or(error);
    }
  }
  if (fitting.empty() && first_misfit) {
    throw Error(*first_misfit);
  }
  if (fitting.empty()) {
    fail_at(target.location, "{} computes no new tensor, so it cannot have a derivative",
            target.qualified_name());
  }
  return fitting;
}

}  // namespace taper
