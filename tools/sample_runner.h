// Runs a graph on sample calls, and shows them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "decompositions/scope.h"
#include "driver/jit.h"
#include "tools/sample_calls.h"

namespace taper::tools {

/// It uses the reference backend, which spares a compile for each sample.
class SampleRunner {
 public:
  struct Outcome {
    Value result{};
    std::vector<Value> arguments{};  ///< As the call left them.
    std::optional<Error> error{};
  };

  SampleRunner(const Scope& scope, std::unique_ptr<ir::Graph> graph);

  Outcome run(std::vector<Value> arguments, std::uint64_t seed = 0);

 private:
  Jit executor_;
  const Program& program_;
};

/// What a check says of one function.
struct Verdict {
  bool differs;
  std::string text;
};

std::vector<Value> elements_in(const Tensor& tensor);

/// On one line, with all that `repr` leaves out.
std::string show_sample(const Value& value);
/// An indented line for each, which starts with its line break.
std::string show_arguments(const ir::Schema& schema, llvm::ArrayRef<Value> arguments);

}  // namespace taper::tools
