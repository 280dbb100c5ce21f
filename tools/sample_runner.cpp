#include "tools/sample_runner.h"

#include <utility>

#include <llvm/ADT/StringExtras.h>

#include "core/format.h"
#include "core/tensor.h"
#include "core/value.h"

namespace taper::tools {

SampleRunner::SampleRunner(const Scope& scope, std::unique_ptr<ir::Graph> graph)
    : executor_({scope.environment()}, {.backend = Backend::Reference, .threads = 1}),
      program_(executor_.load(std::move(graph))) {}

SampleRunner::Outcome SampleRunner::run(std::vector<Value> arguments, std::uint64_t seed) {
  Outcome outcome{.arguments = std::move(arguments)};
  try {
    outcome.result = executor_.run(program_, outcome.arguments, {.seed = seed});
  } catch (const Error& error) {
    outcome.error = error;
  }
  return outcome;
}

std::vector<Value> elements_in(const Tensor& tensor) {
  std::vector<Value> elements;
  for_each_element(tensor, [&](const std::byte* address) {
    elements.push_back(load_element(tensor.dtype(), address));
  });
  return elements;
}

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

std::string show_arguments(const ir::Schema& schema, llvm::ArrayRef<Value> arguments) {
  std::string text;
  for (const auto& [parameter, argument] : llvm::zip(schema.parameters, arguments)) {
    text += fmt::format("\n    {} = {}", parameter.name, show_sample(argument));
  }
  return text;
}

}  // namespace taper::tools
