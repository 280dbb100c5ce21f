// Whatever fails, the host gets an `Error` and a module that still works.

#include <future>
#include <new>
#include <sstream>
#include <stdexcept>

#include <llvm/ADT/SmallVector.h>

#include "backends/library/workers.h"
#include "core/exceptions.h"
#include "tests/harness/allocations.h"
#include "tests/harness/embedding.h"

namespace taper {
namespace {

// Runs `work` with its allocation number `first` failing, and all after it if `stays_out`.
// Anything but an `Error` fails the test. False if it made too few allocations.
bool run_out_of_memory(std::int64_t first, bool stays_out, const std::function<void()>& work) {
  std::int64_t count = 0;
  const auto refuse = [&] {
    const std::int64_t number = count++;
    if (number == first || (stays_out && number > first)) {
      throw std::bad_alloc();
    }
  };
  try {
    watch_allocations(work, refuse);
  } catch (const Error& error) {
    EXPECT_THAT(error.message(), HasSubstr("out of memory")) << "at allocation " << first;
  }
  return count > first;
}

TEST(FailedAllocation, IsAnErrorFromEachSmallEntryPoint) {
  SKIP_UNDER_SANITIZERS();
  const Library library;
  const std::vector<std::int64_t> sizes = {2, 3};
  const Tensor x = counting_tensor(sizes);
  const Tensor strided = Tensor::from_blob(x.raw_data(), {2}, DType::Float32, {.strides = {3}});
  const std::vector<Value> arguments = {x, 1};
  const std::vector<std::pair<Value, Value>> entries = {{1, 2}};
  const Value dict = Value::dict(entries);
  const OperatorHandle op = library.find_operator("aten::_log_softmax").value();

  const std::vector<std::function<void()>> entry_points = {
      [&] { Tensor::empty(sizes, DType::Int8); },
      [&] { Tensor::from_blob(x.raw_data(), sizes, DType::Float32); },
      [&] { strided.contiguous(); },
      [&] { Value("a text too long to be kept in place").kind(); },
      [&] { Value(std::complex(1.0, 2.0)).kind(); },
      [&] { Value::list({}); },
      [&] { Value::tuple({}); },
      [&] { Value::dict(entries); },
      [&] { dict.to_dict(); },
      [&] { from_dlpack(to_dlpack(x)); },
      [&] { Profiles(); },
      [&] { DecompositionTable(); },
      [&] { op.name(); },
      [&] { op.schema(); },
      [&] { op.pair_arguments(arguments); },
      [&] { library.find_builtin("torch.nn.functional.softplus"); },
      [&] { library.find_operator("aten::add.Tensor"); },
  };
  for (const auto& [index, entry_point] : llvm::enumerate(entry_points)) {
    SCOPED_TRACE(index);
    std::int64_t first = 0;
    // A new thread has no memory put by.
    while (std::async(std::launch::async, run_out_of_memory, first, /*stays_out=*/true, entry_point)
               .get()) {
      first += 1 + (first / 8);
    }
    EXPECT_GT(first, 0);
  }

  // With no memory for the message either.
  EXPECT_TRUE(run_out_of_memory(0, /*stays_out=*/true, [&] { dict.to_int(); }));
  EXPECT_TRUE(run_out_of_memory(0, /*stays_out=*/true, [&] { x.data<double>(); }));
}

constexpr const char* fragile_source = R"(
class Tally:
    def __init__(self):
        self.counts: Dict[str, int] = {}

def scaled(x: Tensor, n: int) -> Tensor:
    return x.narrow(0, 0, n) * 2

def forward(x: Tensor, steps: int = 2) -> str:
    tally = Tally()
    for i in range(steps):
        tally.counts[f"step {i}"] = int(scaled(x, 2 + i).max())
    return str(tally.counts)
)";

// Memory runs out at `samples` places spread over `work`, each time in a new library.
void run_out_all_through(std::int64_t samples, Backend backend) {
  const std::string source = with_imports(fragile_source);
  const Options options{.backend = backend, .threads = 1};
  const Tensor x = counting_tensor({5});
  std::optional<Library> library;
  std::optional<Module> module;
  const auto work = [&] {
    library = library ? library : Library();
    module = module ? module : library->compile(source, options);
    module->function().prepare(x);
    return module->function()(x);
  };
  const auto start_afresh = [&] {
    module.reset();
    library.reset();
  };

  work();  // LLVM sets itself up once in a process.
  start_afresh();
  const std::int64_t total = count_allocations(work);
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    const std::int64_t first = total * sample / samples;
    start_afresh();
    run_out_of_memory(first, /*stays_out=*/sample % 2 == 0, work);
    ASSERT_EQ(work().to_string(), "{'step 0': 2, 'step 1': 4}") << "after allocation " << first;
  }
}

TEST(FailedAllocation, LeavesTheModuleWorking) {
  SKIP_UNDER_SANITIZERS();
  run_out_all_through(60, Backend::Reference);
  run_out_all_through(30, Backend::CPU);
}

TEST(FailedAllocation, DISABLED_LeavesTheModuleWorkingInALongRun) {
  run_out_all_through(3000, Backend::Reference);
  run_out_all_through(1000, Backend::CPU);
}

TEST(FailedAllocation, InsideLlvmsContainersIsAnError) {
  SKIP_UNDER_SANITIZERS();  // LLVM's frames do not free what they hold when this unwinds them.
  const auto reserving = [](std::size_t count) {
    return error_of(
        [&] { throwing_only_errors([&] { llvm::SmallVector<int>().reserve(count); }); });
  };
  EXPECT_THAT(reserving(std::size_t{1} << 40).message(), HasSubstr("SmallVector unable to grow"));

  const auto allocate = [] { llvm::SmallVector<char>().reserve(std::size_t{1} << 60); };
  EXPECT_EQ(error_of([&] { throwing_only_errors(allocate); }).kind(), ErrorKind::Resource);
}

TEST(FailedAllocation, OnAWorkerThreadReachesTheCaller) {
  const auto fail_in_last_share = [](std::int64_t /*begin*/, std::int64_t end) {
    if (end == 2) {
      throw std::bad_alloc();
    }
  };
  EXPECT_THROW(routines::split_among_threads(2, 2, fail_in_last_share), std::bad_alloc);
}

TEST(SizeOverflow, IsAnErrorAtItsLine) {
  const Module module = module_of(R"(
def ones(n: int): return torch.ones(n, n, n)
def repeated(n: int): return torch.ones(4, 4).repeat(n, n)
def padded(n: int): return torch.nn.functional.pad(torch.ones(4), [n, n])
def strided(n: int): return torch.empty_strided([4, 4], [n, n * 4])
def text(n: int): return "abcd" * n
def items(n: int): return [1, 2, 3, 4] * n
)");
  int line = 2;
  for (const char* name : {"ones", "repeated", "padded", "strided", "text", "items"}) {
    const Function function = module.function(name);
    for (const int power : {58, 61, 62}) {
      EXPECT_EQ(error_of([&] { function(std::int64_t{1} << power); }).line(), line) << name;
    }
    EXPECT_FALSE(function(2).is_none());
    ++line;
  }
  EXPECT_THROW(Tensor::empty({1L << 32, 1L << 32}, DType::Float32), Error);
}

TEST(ForeignException, BecomesAnErrorAtTheScriptsLine) {
  std::function<void()> mishap = [] {};
  Library library;
  const Registration kernel = library.define("demo::echo", {"x"}, [&](const Tensor& x) {
    mishap();
    return x;
  });
  const auto sink = [&](std::string_view /*line*/) { mishap(); };
  const Module module = library.compile(with_imports(R"(
def echo(x): return torch.ops.demo.echo(x)
def say(x): print(x)
)"),
                                        {.print = sink});

  const std::vector<std::pair<std::function<void()>, std::string>> cases = {
      {[] { throw std::logic_error("jammed"); }, "jammed"},
      {[] { throw std::bad_alloc(); }, "out of memory"},
      {[] { throw std::length_error("vector"); }, "out of memory"},
      {[] { throw 42; }, "no std::exception"},
  };
  for (const auto& [name, line] : {std::pair("echo", 2), std::pair("say", 3)}) {
    const Function function = module.function(name);
    for (const auto& [thrower, message] : cases) {
      mishap = thrower;
      const Error error = error_of([&] { function(float_vector({1})); });
      EXPECT_THAT(error.message(), HasSubstr(message));
      EXPECT_EQ(error.kind() == ErrorKind::Resource, message == "out of memory");
      EXPECT_EQ(error.line(), line);

      mishap = [] {};
      EXPECT_NO_THROW(function(float_vector({1})));
    }
  }
}

}  // namespace
}  // namespace taper
