#include "tools/check_decompositions.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <optional>
#include <string>

#include <llvm/ADT/StringExtras.h>

#include "core/error.h"
#include "core/format.h"
#include "core/tensor.h"
#include "core/value.h"
#include "decompositions/cycles.h"
#include "decompositions/extension_table.h"
#include "decompositions/generated.h"
#include "decompositions/user_script.h"
#include "runtime/executor.h"
#include "tools/sample_calls.h"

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

std::vector<Value> elements_in(const Tensor& tensor) {
  std::vector<Value> elements;
  for_each_element(tensor, [&](const std::byte* address) {
    elements.push_back(load_element(tensor.dtype(), address));
  });
  return elements;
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

// On one line, with all that `repr` leaves out.
std::string show_sample(const Value& value) {
  if (is_sequence(value)) {
    const std::string items = llvm::join(llvm::map_range(items_of(value), show_sample), ", ");
    return value.kind() == Value::Kind::List ? "[" + items + "]" : "(" + items + ")";
  }
  if (value.kind() != Value::Kind::Tensor) {
    return repr(value);
  }
  const Tensor tensor = value.to_tensor();
  return fmt::format("tensor({}, dtype={}, shape={}{})", repr(Value::list(elements_in(tensor))),
                     name_of(tensor.dtype()), format_shape(tensor->sizes),
                     tensor.is_contiguous() ? "" : ", strides=" + format_shape(tensor->strides));
}

// Runs one operator in one scope. The reference backend spares a compile for each sample.
class OperatorRunner {
 public:
  struct Outcome {
    Value result{};
    std::vector<Value> arguments{};  ///< As the call left them.
    std::optional<Error> error{};
  };

  OperatorRunner(const Scope& scope, const Operator& op)
      : executor_({scope.environment()}, {.backend = Backend::Reference, .threads = 1}),
        program_(executor_.load(ir::clone(applying(op)->graph()))) {}

  Outcome run(const SampleCall& sample, std::uint64_t seed = 0) {
    Outcome outcome{.arguments = sample()};
    try {
      outcome.result = executor_.run(program_, outcome.arguments, {.seed = seed});
    } catch (const Error& error) {
      outcome.error = error;
    }
    return outcome;
  }

 private:
  Executor executor_;
  const Program& program_;
};

using Outcome = OperatorRunner::Outcome;

bool outcomes_agree(const Outcome& got, const Outcome& want) {
  const double tolerance = tolerance_for(want.arguments);
  return !got.error && values_agree(got.result, want.result, tolerance) &&
         values_agree(Value::list(got.arguments), Value::list(want.arguments), tolerance);
}

std::string show_difference(const Operator& op, llvm::ArrayRef<Value> arguments, const Outcome& got,
                            const Outcome& want) {
  std::string text;
  for (const auto& [parameter, argument] : llvm::zip(op.parameters, arguments)) {
    text += fmt::format("\n    {} = {}", parameter.name, show_sample(argument));
  }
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
  return fmt::format("{}\n  built-in:      {}\n  decomposition: {}", text, show(want), show(got));
}

struct Verdict {
  bool differs;
  std::string text;
};

// Inputs that the built-in operator rejects say nothing, and nor do those with random results.
Verdict compare_operator(const Operator& op, const Scope& built_in, const Scope& replaced) {
  OperatorRunner expected(built_in, op);
  OperatorRunner actual(replaced, op);
  std::size_t compared = 0;
  std::string difference;

  for_each_sample(op, [&](const SampleCall& sample) {
    const Outcome want = expected.run(sample);
    if (want.error) {
      return true;
    }
    const Outcome got = actual.run(sample);
    if (outcomes_agree(got, want)) {
      ++compared;
    } else if (outcomes_agree(expected.run(sample, 1), want)) {
      difference = show_difference(op, sample(), got, want);
    }
    return difference.empty();
  });

  if (!difference.empty()) {
    return {true, "differs from the built-in operator. The smallest such input is" + difference};
  }
  return {false, compared == 0
                     ? "is not checked: no generated input has a built-in answer"
                     : fmt::format("agrees with the built-in operator on {} inputs", compared)};
}

}  // namespace

bool check_decompositions(const std::shared_ptr<const Source>& source) {
  const auto root = std::make_shared<const Scope>();
  Scope whole(root);
  UserScript script(source, whole);
  script.define_operators(UserScript::Bodies::Now);
  script.register_decorated();
  check_function_names({&script.extensions()});
  check_for_cycles(whole);

  // Each is tried without the others that replace something, so that one mistake has one report.
  std::vector<std::pair<const Operator*, const UserDecomposition*>> replacements;
  Extensions additions;
  for (const Extension& extension : script.extensions()) {
    const auto* user = std::get_if<UserDecomposition>(&extension);
    const Operator* op =
        user ? whole.environment().operators.find(name_in_schema(user->schema)) : nullptr;
    if (op != nullptr) {
      replacements.emplace_back(op, user);
    }
    if (op == nullptr || !root->environment().implements(*op)) {
      additions.push_back(extension);
    }
  }
  if (replacements.empty()) {
    fail(ErrorKind::Input, "{} has no @register_decomposition function", source->name());
  }

  bool all_agree = true;
  for (const auto& [op, user] : replacements) {
    Scope replaced(root);
    replaced.add_all(additions);
    replaced.add(*user);
    const Verdict verdict = compare_operator(*op, *root, replaced);
    fmt::print("{}: '{}' for {} {}\n", file_and_line(user->function->location()),
               user->function->name(), op->qualified_name(), verdict.text);
    all_agree = all_agree && !verdict.differs;
  }
  return all_agree;
}

}  // namespace taper::tools
