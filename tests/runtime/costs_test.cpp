// What a call costs besides its kernels: allocations, temporaries and compiles.
#include <set>

#include <gtest/gtest.h>

#include "driver/access.h"
#include "planner/planner.h"
#include "taper/taper.h"
#include "tests/harness/allocations.h"

namespace taper {
namespace {

constexpr std::string_view costs_source = R"(
import torch

def standardize(x, eps: float):
    return (x - x.mean(-1, keepdim=True)) / torch.sqrt(x.var(-1, keepdim=True) + eps)

def columns(x, eps: float):
    return x * x.var(0).add(eps).exp()

def spread(x, eps: float):
    return x.var() + x.var(0).sum() + x.var(1).sum()

def softmax(x, eps: float):
    return x.softmax(0), x.softmax(1), x.flatten().softmax(0)

def branches(x, eps: float):
    y = x.exp() if eps > 0 else x.sin()
    return y * 2 if float(y.sum()) > 0 else y

def recurrence(x, eps: float):
    h = x[0]
    for row in x[:40].unbind(0):
        h = torch.tanh(h * eps + row)
    return h

def large_passes(x, eps: float):
    for _ in range(x.size(0) // 100):
        x = x * eps + 1
    return x

def chunks(x, eps: float):
    a, b = x.chunk(2)
    return a + b if eps > 0 else a, [a.sum(), b.sum()]
)";

Tensor zero_matrix(std::int64_t rows, std::int64_t columns) {
  const Tensor matrix = Tensor::empty({rows, columns}, DType::Float32);
  std::fill_n(matrix.data<float>(), matrix.numel(), 0.0F);
  return matrix;
}

TEST(CallCosts, RepeatedCallTakesNothingFromTheHeap) {
  SKIP_UNDER_SANITIZERS();
  const Module module = Library().compile(costs_source);
  const std::array<Value, 2> arguments = {zero_matrix(300, 500), 1e-5};
  for (const char* name :
       {"standardize", "columns", "softmax", "branches", "recurrence", "large_passes", "chunks"}) {
    const Function function = module.function(name);
    function.call(arguments);
    function.call(arguments);

    EXPECT_EQ(count_allocations([&] { function.call(arguments); }), 0) << name;
  }
}

TEST(CallCosts, NewBatchSizeNeedsNoNewKernel) {
  const Module module = Library().compile(costs_source);
  const Function function = module.function("standardize");
  for (const std::int64_t batch : {32, 33, 17, 100, 1000, 4097}) {
    function(zero_matrix(batch, 300), 1.0 / static_cast<double>(batch));
    EXPECT_EQ(module.stats().compiles, 1) << batch;
  }
}

TEST(CallCosts, VarianceAndSoftmaxStoreNothingAsLargeAsTheirInput) {
  const Tensor x = zero_matrix(700, 600);
  for (const auto& [name, result_count] : {std::pair("spread", 0), std::pair("softmax", 3)}) {
    const Module module = Library().compile(costs_source, {.threads = 2});
    std::set<StepId> large;
    Driver::planner(module).observer = [&](const Trace& trace, llvm::ArrayRef<Group> groups) {
      for (const Group& group : groups) {
        for (const kernel::Access& access : group.kernels.front().accesses) {
          const Step& step = trace.steps[access.step];
          if (step.kind != StepKind::Input && step.layout.numel() >= x.numel()) {
            large.insert(access.step);
          }
        }
      }
    };
    module.function(name)(x, 0.0);
    EXPECT_EQ(large.size(), result_count) << name;
  }
}

}  // namespace
}  // namespace taper
