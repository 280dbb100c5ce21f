// Many threads on the same handles. `./dev sanitize thread` runs this file under ThreadSanitizer.

#include <latch>
#include <mutex>
#include <thread>

#include "tests/harness/embedding.h"

namespace taper {
namespace {

constexpr int caller_count = 8;

// A fused kernel, a library call, a branch on data, a step into a decomposition, a run-time guard,
// a write, containers and a user's kernel.
constexpr const char* shared_source = R"(
SCALES = [0.5, 2.0]

def mixed(x: Tensor, n: int, notes: List[str] = ["start"]) -> Tensor:
    y = (x - x.mean(-1, keepdim=True)) * SCALES[n % 2]
    y = y @ y.t()
    if bool(y.sum() > 2000):
        y[0] += len(x.nonzero())
    notes.append(f"{n}")
    return torch.ops.demo.same(y)[: n % 3 + 1].flatten() + len(notes)

def other_a(x): return x.tanh()
def other_b(x): return x.amax(0)
)";

Registration define_same(Library& library) {
  return library.define("demo::same", {"x"}, [](const Tensor& x) { return x.contiguous(); });
}

// Runs `body(index)` on each of the threads, all starting together.
void run_together(int count, const std::function<void(int)>& body) {
  std::latch start(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      start.arrive_and_wait();
      body(index);
    });
  }
}

void compile_and_register(Library& library, const Module& module, int round) {
  const Tensor x = float_vector({-1, 2});
  const Registration negated = library.register_decomposition(
      "aten::relu", with_imports("\ndef f(self: Tensor) -> Tensor:\n    return -self"));
  const Registration named = library.register_builtin("mine.rectify", "aten::relu");
  EXPECT_THAT(evaluate_on_x(library, "x.relu()", {.threads = 1}), ElementsAre(1, -2));
  EXPECT_EQ(library.find_operator("aten::abs")->infer({x}).front(), TensorSpec(x));
  module.function(round % 2 == 0 ? "other_a" : "other_b").prepare(x);
  EXPECT_GT(module.stats().compiles, 0);
}

TEST(Threads, GiveTheAnswersOfOneWhileAnotherCompilesAndRegisters) {
  constexpr int shape_count = 12;
  std::vector<std::vector<Value>> calls;
  std::vector<std::vector<float>> expected;
  {
    Library alone;
    const Registration same = define_same(alone);
    const Module module = alone.compile(with_imports(shared_source), {.threads = 1});
    for (int shape = 0; shape < shape_count; ++shape) {
      calls.push_back({counting_tensor({3 + (shape % 4 * 7), 10 + (shape / 4 * 11)}), shape});
      expected.push_back(floats_of(module.function("mixed").call(calls.back())));
    }
  }

  // Nothing is warm, so the threads also race to compile the function and its decompositions.
  Library library;
  const Registration same = define_same(library);
  const Module module = library.compile(with_imports(shared_source), {.threads = 1});
  run_together(caller_count + 1, [&](int thread) {
    if (thread == caller_count) {
      for (int round = 0; round < 6; ++round) {
        compile_and_register(library, module, round);
      }
      return;
    }
    const CallOptions options{.max_memory =
                                  thread % 2 == 0 ? std::optional(1 << 30) : std::nullopt};
    for (int call = 0; call < 5 * shape_count; ++call) {
      const int shape = (call + (thread / 2 * 5)) % shape_count;
      const Function mixed = module.function("mixed");
      if (call == thread) {
        mixed.prepare(calls[shape]);
      }
      ASSERT_EQ(floats_of(mixed.call(calls[shape], {}, options)), expected[shape]);
    }
  });
}

TEST(Threads, FreeEachOthersResults) {
  const Function twice = module_of("\ndef f(x):\n    return [x * 2]").function();
  const std::vector<Value> x = {counting_tensor({20'000})};
  std::mutex mutex;
  Value latest = twice.call(x);
  run_together(caller_count, [&](int /*thread*/) {
    for (int call = 0; call < 30; ++call) {
      Value result = twice.call(x, {}, {.max_memory = 100'000});
      {
        const std::scoped_lock lock(mutex);
        std::swap(result, latest);
      }
      ASSERT_EQ(result.to_list()[0].to_tensor().data<float>()[19'999], 39'998);
    }
  });
}

}  // namespace
}  // namespace taper
