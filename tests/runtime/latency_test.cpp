// Keeping planning and compiling out of the calls that have to be quick.

#include <future>
#include <list>

#include "driver/plan_cache.h"
#include "tests/harness/allocations.h"
#include "tests/harness/embedding.h"

namespace taper {
namespace {

Value call_without_compiling(const Function& function, const std::vector<Value>& arguments) {
  return function.call(arguments, {}, {.allow_compile = false});
}

TEST(Prepare, LeavesTheCallNothingToPlanOrCompile) {
  const Module module = module_of(R"(
def f(x: Tensor, eps: float = 1e-5) -> Tensor:
    for row in x.unbind(0):
        if bool(row.sum() > 0):
            x = x + row.softmax(0)
    return (x @ x.t()).var(1) + eps
)");
  const Tensor x = counting_tensor({4, 8});
  module.function().prepare(x);
  const Module::Stats prepared = module.stats();
  EXPECT_GT(prepared.compiles, 0);
  EXPECT_GT(prepared.plans, 1);

  call_without_compiling(module.function(), {x, 0.5});
  EXPECT_EQ(module.stats().plans, prepared.plans);
  EXPECT_EQ(module.stats().compiles, prepared.compiles);
}

TEST(Prepare, WritesToNoArgumentAndReportsNothing) {
  int reports = 0;
  const auto report = [&](std::string_view /*line*/) { ++reports; };
  Library library;
  const Registration log = library.define("demo::log", {"x"}, [&](const Tensor&) { ++reports; });
  const Registration reset =
      library.define("demo::reset", {"x"}, [](Tensor& x) { x.data<float>()[0] = 9; });
  const Function update = library
                              .compile(with_imports(R"(
import warnings
def update(x: Tensor, seen: List[Tensor], counts: Dict[str, int]) -> None:
    print(x)
    warnings.warn("updating")
    torch.ops.demo.log(x)
    torch.ops.demo.reset(x)
    seen[0].add_(1)
    seen.append(x.unsqueeze_(0))
    counts["calls"] += 1
)"),
                                       {.print = report, .warn = report})
                              .function();

  const Tensor x = float_vector({1, 2});
  const Value seen = Value::list({x});
  const Value counts = Value::dict({{"calls", 0}});
  update.prepare(x, seen, counts);
  EXPECT_EQ(reports, 0);
  EXPECT_THAT(floats_of(x), ElementsAre(1, 2));
  EXPECT_EQ(x.dim(), 1);
  EXPECT_EQ(seen.to_list().size(), 1);
  EXPECT_EQ(counts.to_dict()[0].second.to_int(), 0);

  call_without_compiling(update, {x, seen, counts});
  EXPECT_EQ(reports, 3);
  EXPECT_THAT(floats_of(x), ElementsAre(10, 3));
}

TEST(Prepare, SeesTheLayoutsAndTheOverlapOfItsExamples) {
  const Module module = module_of("\ndef f(a, b):\n    a.add_(b)");
  std::vector<float> memory = {1, 2, 3, 4, 5, 6, 7};
  const Tensor a = Tensor::from_blob(&memory[1], {3}, DType::Float32, {.strides = {2}});
  const Tensor b = Tensor::from_blob(memory.data(), {3}, DType::Float32);
  module.function().prepare(a, b);
  const std::uint64_t plans = module.stats().plans;

  call_without_compiling(module.function(), {a, b});
  EXPECT_THAT(memory, ElementsAre(1, 3, 3, 6, 5, 9, 7));
  EXPECT_EQ(module.stats().plans, plans);
}

// tests/runtime/gpu.test runs it on the stand-in.
TEST(Prepare, CopiesExamplesOnTheGpu) {
  std::optional<Tensor> x;
  if (const Error error = error_of([&] { x = float_vector({1, 2}).to(Device::CUDA); }); !x) {
    GTEST_SKIP() << error.message();
  }
  const Module module = Library().compile("def f(x):\n    return x.add_(1) * 2", {Backend::CUDA});
  EXPECT_THAT(report_of([&] { call_without_compiling(module.function(), {*x}); }),
              HasSubstr("needs a new kernel"));

  module.function().prepare(from_dlpack(to_dlpack(*x)));
  EXPECT_GT(module.stats().compiles, 0);
  const Tensor result = call_without_compiling(module.function(), {*x}).to_tensor();
  EXPECT_THAT(floats_of(result.to(Device::CPU)), ElementsAre(4, 6));
}

TEST(Prepare, ThrowsWhatTheCallWould) {
  const Function add = module_of("\ndef f(a, b):\n    return a + b").function();
  EXPECT_EQ(error_of([&] { add.prepare(counting_tensor({2}), counting_tensor({3})); }).line(), 3);
  EXPECT_EQ(error_of([&] { add.prepare(1); }).kind(), ErrorKind::Input);
}

TEST(Prepare, PinsPlansWhileOthersAreEvicted) {
  const Module module = Library().compile(
      "def f(x, n: int):\n    return x.split(1)[n - 1].expand(n)", {.max_plans = 8});
  const Function head = module.function();
  const Tensor x = counting_tensor({8});
  const auto plans_made_by = [&](std::int64_t n) {
    const std::uint64_t before = module.stats().plans;
    EXPECT_EQ(head(x, n).to_tensor().numel(), n);
    return module.stats().plans - before;
  };

  // An index into a list takes a plan for each value.
  EXPECT_EQ(plans_made_by(2), 1);
  head.prepare(x, 3);
  EXPECT_EQ(plans_made_by(4), 1);
  for (std::int64_t size = 100; module.stats().evictions < 10; ++size) {
    ASSERT_LT(size, 200);
    head(Tensor::empty({size}, DType::Float32), 1);
  }
  EXPECT_EQ(plans_made_by(3), 0);
  EXPECT_EQ(plans_made_by(4), 1);
}

TEST(AllowCompile, RefusesANewKernelButNotANewSize) {
  const Module module = module_of("\ndef f(x):\n    return x * 2");
  const Function twice = module.function();
  const Error refusal = error_of([&] { call_without_compiling(twice, {counting_tensor({100})}); });
  EXPECT_EQ(refusal.kind(), ErrorKind::Resource);
  EXPECT_THAT(refusal.what(), AllOf(HasSubstr(":3:12:"), HasSubstr("needs a new kernel")));
  EXPECT_EQ(module.stats().compiles, 0);

  twice.prepare(counting_tensor({100}));
  EXPECT_EQ(floats_of(call_without_compiling(twice, {counting_tensor({300})})).back(), 598);
  EXPECT_THROW(call_without_compiling(twice, {Tensor::empty({100}, DType::Float64)}), Error);
  EXPECT_EQ(module.stats().compiles, 1);
  EXPECT_EQ(module.stats().plans, 2);
}

TEST(Compiling, SharesThreadsAndCompilesEachKernelOnce) {
  const std::string source = with_imports(R"(
def f(a, b, c):
    return a * 2, b * 2, c.flip(0), torch.cumsum(a[:5], 0)
)");
  const Module module = Library().compile(source, {.threads = 4});
  const std::vector<Value> arguments = {counting_tensor({30}), counting_tensor({40}),
                                        counting_tensor({50})};
  EXPECT_THAT(report_of([&] { call_without_compiling(module.function(), arguments); }),
              HasSubstr("needs a new kernel"));
  EXPECT_EQ(module.stats().compiles, 0);

  const std::vector<Value> results = module.function().call(arguments).to_tuple();
  EXPECT_EQ(module.stats().compiles, 3);
  EXPECT_EQ(floats_of(results[0]).back(), 58);
  EXPECT_EQ(floats_of(results[1]).back(), 78);
  EXPECT_EQ(floats_of(results[2]).front(), 49);
  EXPECT_THAT(floats_of(results[3]), ElementsAre(0, 1, 3, 6, 10));
}

// The compiling thread stops at allocations all through the front end, the passes, the library's
// decompositions, planning and LLVM. At each stop, another thread has to get a whole call done.
TEST(Compiling, NeverBlocksACachedCall) {
  SKIP_UNDER_SANITIZERS();
  const Module module = module_of(R"(
def cached(x):
    return x.nonzero().sum() + x.var()

def fresh(x):
    return torch.nn.functional.gelu(x).logsumexp(0) + x.unique().sum()
)");
  const Tensor x = counting_tensor({50});
  const auto cached_call = [&] { module.function("cached")(x); };
  cached_call();

  // A stop may fall in the few instructions for which a table is locked, but the next will not.
  std::list<std::future<void>> calls;
  std::int64_t allocations = 0;
  int waits_in_a_row = 0;
  const auto stop_now_and_then = [&] {
    if (++allocations % 100 == 0 && waits_in_a_row < 2) {
      const auto& call = calls.emplace_back(std::async(std::launch::async, cached_call));
      const bool is_done = call.wait_for(std::chrono::seconds(2)) == std::future_status::ready;
      waits_in_a_row = is_done ? 0 : waits_in_a_row + 1;
    }
  };
  watch_allocations([&] { module.function("fresh")(x); }, stop_now_and_then);
  EXPECT_LT(waits_in_a_row, 2) << "at allocation " << calls.size() * 100;
  EXPECT_GT(calls.size(), 100);
}

}  // namespace
}  // namespace taper
