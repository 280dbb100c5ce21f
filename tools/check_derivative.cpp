#include "tools/check_derivative.h"

#include <cmath>
#include <limits>

#include "core/format.h"
#include "core/tensor.h"
#include "decompositions/generated.h"
#include "ir/builder.h"
#include "passes/gradient_of_result.h"

namespace taper::tools {
namespace {

// Gives one number, in which each element of each result has a weight of its own.
std::unique_ptr<ir::Graph> weighing(const Operator& op, const Environment& environment) {
  std::unique_ptr<ir::Graph> graph = ir::clone(applying(op)->graph());
  ir::Block& body = graph->body();
  ir::Builder builder(body);
  ir::Value* result = body.output();
  if (result->type != ir::Type::list(ir::TypeKind::Tensor)) {
    Values tensors = op.results.size() > 1 ? Values(builder.unpack_tuple(result)) : Values{result};
    llvm::erase_if(tensors, [](ir::Value* each) { return !each->type.is(ir::TypeKind::Tensor); });
    result = builder.list(ir::TypeKind::Tensor, tensors);
  }
  const ir::Function& weigh = *environment.scripts.functions("taper.testing.weighed").front();
  body.return_node().set_input(0, builder.call(weigh, result));
  return graph;
}

std::unique_ptr<ir::Graph> with_gradient(std::unique_ptr<ir::Graph> graph, std::size_t parameter,
                                         const Environment& environment) {
  ir::Builder builder(ir::first_node(graph->body()));
  ir::Value* const input = graph->body().input(parameter);
  const std::vector<ir::Use> uses = input->uses();
  ir::Value* const tensor = builder.cast(input, ir::TypeKind::Tensor);
  for (const ir::Use& use : uses) {
    use.user->set_input(use.index, tensor);
  }
  passes::add_gradient_outputs(*graph, passes::make_leaf(tensor, environment.operators), {},
                               environment);
  return graph;
}

// The slope by each element of one argument. NaN where the two sides of an element disagree.
std::vector<double> slopes_of(SampleRunner& runner, const SampleCall& sample, std::size_t index) {
  constexpr double step = 1e-6;
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  const auto measure = [&](std::int64_t element, double change) {
    std::vector<Value> arguments = sample();
    for_each_element(arguments[index].to_tensor(), [&](std::byte* address) {
      *reinterpret_cast<double*>(address) += element-- == 0 ? change : 0;
    });
    const SampleRunner::Outcome outcome = runner.run(std::move(arguments));
    return outcome.error ? unknown : *outcome.result.to_tensor().data<double>();
  };

  const double centre = measure(0, 0);
  std::vector<double> slopes(sample()[index].to_tensor().numel(), unknown);
  for (std::int64_t element = 0; std::isfinite(centre) && element < std::ssize(slopes); ++element) {
    const double left = (centre - measure(element, -step)) / step;
    const double right = (measure(element, step) - centre) / step;
    // Beside a large total, a step's effect is lost in rounding.
    const double noise = std::abs(centre) * std::numeric_limits<double>::epsilon() / step;
    if (std::abs(left - right) + (1e3 * noise) < 1e-4 * (1 + std::abs(left))) {
      slopes[element] = (left + right) / 2;
    }
  }
  return slopes;
}

bool is_checkable(llvm::ArrayRef<Value> arguments, std::size_t index) {
  constexpr std::int64_t most_elements = 20;
  const auto is_precise = [](const TensorProfile& tensor) {
    return tensor.dtype == DType::Float64 || category_of(tensor.dtype) < Category::Floating;
  };
  return arguments[index].kind() == Value::Kind::Tensor &&
         arguments[index].to_tensor().dtype() == DType::Float64 &&
         arguments[index].to_tensor().numel() <= most_elements &&
         llvm::all_of(profile_tensors(arguments), is_precise);
}

bool fits_slopes(const Tensor& gradient, llvm::ArrayRef<double> slopes) {
  return std::ranges::equal(elements_in(gradient), slopes, [](const Value& got, double want) {
    return std::isnan(want) || std::abs(got.to_float() - want) <= 1e-5 * (1 + std::abs(want));
  });
}

}  // namespace

Verdict check_derivative(const Operator& op, const Scope& scope) {
  const Environment environment = scope.environment();
  SampleRunner forward(scope, weighing(op, environment));
  std::size_t compared = 0;
  std::string difference;

  for (std::size_t index = 0; index < op.parameters.size() && difference.empty(); ++index) {
    const ir::Parameter& parameter = op.parameters[index];
    if (!ir::without_none(parameter.type).is(ir::TypeKind::Tensor) || parameter.is_written()) {
      continue;
    }
    SampleRunner backward(scope, with_gradient(weighing(op, environment), index, environment));
    for_each_sample(op, [&](const SampleCall& sample) {
      const std::vector<double> slopes =
          is_checkable(sample(), index) ? slopes_of(forward, sample, index) : std::vector<double>();
      if (llvm::all_of(slopes, [](double slope) { return std::isnan(slope); })) {
        return true;
      }
      const SampleRunner::Outcome got = backward.run(sample());
      if (got.error && got.error->kind() == ErrorKind::Unsupported) {
        return false;  // The derivative leaves this parameter out.
      }
      const Value gradient = got.error ? Value() : items_of(got.result).back();
      if (!got.error && fits_slopes(gradient.to_tensor(), slopes)) {
        ++compared;
        return true;
      }
      difference = fmt::format(
          "differs from finite differences by '{}'. The smallest such input is{}\n"
          "  differences: {}\n  derivative:  {}",
          parameter.name, show_arguments(op, sample()),
          repr(Value::list({slopes.begin(), slopes.end()})),
          got.error ? "error: " + got.error->message()
                    : repr(Value::list(elements_in(gradient.to_tensor()))));
      return false;
    });
  }

  if (!difference.empty()) {
    return {true, difference};
  }
  return {false, compared == 0
                     ? "is not checked: no generated input has a finite slope"
                     : fmt::format("agrees with finite differences on {} inputs", compared)};
}

}  // namespace taper::tools
