// Taper in a host that forks, sets its own floating-point mode, or keeps calling for a long time.

#include <cfenv>
#include <chrono>
#include <cmath>

#include <sys/wait.h>
#include <unistd.h>

#include "tests/harness/embedding.h"

namespace taper {
namespace {

TEST(Guest, WorksInAChildOfFork) {
  const Function f = function_of_x(Library(), "((x * 0 + 1) @ (x * 0 + 1)).sum()", {.threads = 2});
  const Tensor x = counting_tensor({256, 256});
  const auto is_right = [&] { return floats_of(f(x)).front() == 256.F * 256 * 256; };
  ASSERT_TRUE(is_right());

  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(is_right() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Guest, NeitherHeedsNorChangesTheFloatingPointMode) {
  const Function f = function_of_x(Library(), "(x + 1) / 3 + 0 / (x + 1)", {.threads = 2});
  const Tensor x = counting_tensor({200'003});
  const std::vector<float> usual = floats_of(f(x));

  std::feclearexcept(FE_ALL_EXCEPT);  // An x87 flag from an earlier test would trap at once.
  std::fesetround(FE_DOWNWARD);
  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  const Value result = f(x);
  const int rounding = std::fegetround();
  const int traps = fedisableexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_TONEAREST);

  EXPECT_EQ(floats_of(result), usual);
  EXPECT_EQ(rounding, FE_DOWNWARD);
  EXPECT_EQ(traps, FE_INVALID | FE_DIVBYZERO);
}

TEST(Guest, StopsALongKernelAtItsDeadline) {
  const Function f = function_of_x(Library(), "(x[:, None] - x).abs().sum()", {.threads = 2});
  const Value x = counting_tensor({2'000'000});
  const auto start = std::chrono::steady_clock::now();
  const CallOptions soon{.deadline = start + std::chrono::milliseconds(300)};
  EXPECT_EQ(error_of([&] { f.call({&x, 1}, {}, soon); }).kind(), ErrorKind::Resource);
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(10));
}

TEST(Guest, FreesAListThatHoldsItself) {
  const Function f = module_of(R"(
def f(x: Tensor, keep: bool) -> Any:
    knot: List[Any] = [x]
    knot.append(knot)
    return knot if keep else None
)")
                         .function();
  const auto element = std::make_shared<float>();
  f(Tensor::from_blob(element.get(), {1}, DType::Float32, {.owner = element}), false);
  EXPECT_EQ(element.use_count(), 1);
  EXPECT_THAT(report_of([&] { f(float_vector({1}), true); }), HasSubstr("cannot outlive the call"));
}

}  // namespace
}  // namespace taper
