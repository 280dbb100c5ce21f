#include "tools/check_decompositions.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <string>

#include "core/error.h"
#include "core/format.h"
#include "core/tensor.h"
#include "core/value.h"
#include "decompositions/cycles.h"
#include "decompositions/extension_table.h"
#include "decompositions/generated.h"
#include "decompositions/user_script.h"
#include "tools/check_derivative.h"
#include "tools/sample_runner.h"

namespace taper::tools {
namespace {

// A formula that rounds after each step must pass, and a wrong one must not.
double tolerance_for(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::BFloat16:
      return 6e-2;
    case DType::Float16:
      return 1e-2;
    case DType::Float32:
      return 5e-5;
    default:
      return 1e-9;
  }
}

bool numbers_agree(const Value& got, const Value& want, double tolerance) {
  if (want.kind() <= Value::Kind::Int) {
    return got.to_int() == want.to_int();
  }
  const std::complex<double> left = got.to_complex();
  const std::complex<double> right = want.to_complex();
  const auto is_same = [](double one, double other) {
    return one == other || (std::isnan(one) && std::isnan(other));
  };
  const double distance = std::abs(left - right);
  return (is_same(left.real(), right.real()) && is_same(left.imag(), right.imag())) ||
         (std::isfinite(distance) && distance <= tolerance * (1 + std::abs(right)));
}

bool values_agree(const Value& got, const Value& want, double tolerance = 1e-9) {
  if (got.kind() != want.kind()) {
    return false;
  }
  if (want.kind() == Value::Kind::Tensor) {
    const Tensor left = got.to_tensor();
    const Tensor right = want.to_tensor();
    return left.dtype() == right.dtype() && left->sizes == right->sizes &&
           values_agree(Value::list(elements_in(left)), Value::list(elements_in(right)),
                        std::max(tolerance, tolerance_for(right.dtype())));
  }
  if (is_sequence(want)) {
    return std::ranges::equal(items_of(got), items_of(want), [&](const Value& a, const Value& b) {
      return values_agree(a, b, tolerance);
    });
  }
  return is_number(want) ? numbers_agree(got, want, tolerance) : repr(got) == repr(want);
}

// A result is no more precise than the least precise tensor that went into it.
double tolerance_for(llvm::ArrayRef<Value> arguments) {
  double tolerance = 0;
  for (const TensorProfile& tensor : profile_tensors(arguments)) {
    tolerance = std::max(tolerance, tolerance_for(tensor.dtype));
  }
  return tolerance;
}

using Outcome = SampleRunner::Outcome;

// What a report calls the two things that it compares.
struct Roles {
  std::string_view model;
  std::string_view want;
  std::string_view got;
};

bool outcomes_agree(const Outcome& got, const Outcome& want) {
  const double tolerance = tolerance_for(want.arguments);
  return !got.error && values_agree(got.result, want.result, tolerance) &&
         values_agree(Value::list(got.arguments), Value::list(want.arguments), tolerance);
}

std::string show_difference(const ir::Schema& op, const Roles& roles,
                            llvm::ArrayRef<Value> arguments, const Outcome& got,
                            const Outcome& want) {
  const auto show = [&](const Outcome& outcome) {
    std::string shown =
        outcome.error ? "error: " + outcome.error->message() : show_sample(outcome.result);
    for (const auto& [parameter, before, after] :
         llvm::zip(op.parameters, arguments, outcome.arguments)) {
      if (!values_agree(after, before)) {
        shown += fmt::format(", leaving {} = {}", parameter.name, show_sample(after));
      }
    }
    return shown;
  };
  return fmt::format("{}\n  {:<15}{}\n  {:<15}{}", show_arguments(op, arguments), roles.want,
                     show(want), roles.got, show(got));
}

// Inputs that the built-in operator rejects say nothing, and nor do those with random results.
Verdict compare_on_samples(const ir::Schema& op, const Roles& roles, SampleRunner expected,
                           SampleRunner actual) {
  std::size_t compared = 0;
  std::string difference;

  for_each_sample(op, [&](const SampleCall& sample) {
    const Outcome want = expected.run(sample());
    if (want.error) {
      return true;
    }
    const Outcome got = actual.run(sample());
    if (outcomes_agree(got, want)) {
      ++compared;
    } else if (outcomes_agree(expected.run(sample(), 1), want)) {
      difference = show_difference(op, roles, sample(), got, want);
    }
    return difference.empty();
  });

  if (!difference.empty()) {
    return {true,
            fmt::format("differs from {}. The smallest such input is{}", roles.model, difference)};
  }
  return {false, compared == 0
                     ? fmt::format("is not checked: {} rejects each generated input", roles.model)
                     : fmt::format("agrees with {} on {} inputs", roles.model, compared)};
}

Verdict compare_operator(const Operator& op, const Scope& built_in, const Scope& replaced) {
  return compare_on_samples(op, {"the built-in operator", "built-in:", "decomposition:"},
                            {built_in, ir::clone(applying(op)->graph())},
                            {replaced, ir::clone(applying(op)->graph())});
}

Verdict compare_rewrite(const UserPass& rewrite, const Scope& scope) {
  return compare_on_samples(rewrite.pattern->signature(),
                            {"its pattern", "pattern:", "replacement:"},
                            {scope, ir::clone(rewrite.pattern->graph())},
                            {scope, ir::clone(rewrite.replacement->graph())});
}

}  // namespace

bool check_decompositions(const std::shared_ptr<const Source>& source) {
  const auto root = std::make_shared<const Scope>();
  Scope whole(root);
  UserScript script(source, whole, import_folders(*source));
  script.define_operators(UserScript::Bodies::Now);
  script.register_decorated();
  check_function_names({&script.extensions()});
  check_for_cycles(whole);

  // Each is tried without the others that replace something, so that one mistake has one report.
  std::vector<std::pair<const Operator*, const UserDecomposition*>> replacements;
  std::vector<const UserDerivative*> derivatives;
  Extensions additions;
  for (const Extension& extension : script.extensions()) {
    const auto* user = std::get_if<UserDecomposition>(&extension);
    const Operator* op =
        user ? whole.environment().operators.find(name_in_schema(user->schema)) : nullptr;
    if (op != nullptr) {
      replacements.emplace_back(op, user);
    }
    if (const auto* derivative = std::get_if<UserDerivative>(&extension)) {
      derivatives.push_back(derivative);
    } else if (op == nullptr || !root->environment().implements(*op)) {
      additions.push_back(extension);
    }
  }
  if (replacements.empty() && derivatives.empty() && whole.passes().empty()) {
    fail(ErrorKind::Input, "{} has no decomposition, derivative or rewrite", source->name());
  }

  bool all_agree = true;
  const auto report = [&](const ir::Function& function, const ir::Schema& op,
                          const Verdict& verdict) {
    fmt::print("{}: '{}' for {} {}\n", file_and_line(function.location()), function.name(),
               op.qualified_name(), verdict.text);
    all_agree = all_agree && !verdict.differs;
  };
  for (const auto& [op, user] : replacements) {
    Scope replaced(root);
    replaced.add_all(additions);
    replaced.add(*user);
    report(*user->function, *op, compare_operator(*op, *root, replaced));
  }
  for (const UserDerivative* user : derivatives) {
    Scope replaced(root);
    replaced.add_all(additions);
    replaced.add(*user);
    const Operator& op = *replaced.environment().operators.find(name_in_schema(user->schema));
    report(*user->derivative.function, op, check_derivative(op, replaced));
  }
  for (const UserPass& rewrite : whole.passes()) {
    report(*rewrite.replacement, rewrite.pattern->signature(), compare_rewrite(rewrite, whole));
  }
  return all_agree;
}

}  // namespace taper::tools
