// What a bundle serves, against the compiler that wrote it.

#include <random>

#include "tests/harness/embedding.h"
#include "tests/harness/scratch.h"

namespace taper {
namespace {

using Lengths = std::span<const std::int64_t>;

struct Bundle : testing::Test {
  Module reload(const std::vector<BundleEntry>& entries) {
    write_bundle(path, entries);
    return Library().load(path, {.threads = 1});
  }

  Tensor noise(const std::vector<std::int64_t>& sizes) {
    Tensor tensor = Tensor::empty(sizes, DType::Float32);
    std::generate_n(tensor.data<float>(), tensor.numel(),
                    [&] { return std::normal_distribution<float>()(random); });
    return tensor;
  }

  ArgumentsAt a_vector() {
    return [this](Lengths sizes) { return std::vector<Value>{noise({sizes[0]})}; };
  }

  Scratch scratch;
  std::filesystem::path path = scratch.folder / "f.taper";
  std::mt19937 random{7};
};

TEST_F(Bundle, GivesTheCompilersBitsAtEverySize) {
  const Function f = module_of(R"(
def f(x, w, scale: float):
    return torch.relu(x @ w).softmax(-1).cumsum(0) * scale + x.var()
)")
                         .function();
  const auto arguments = [&](Lengths sizes) {
    return std::vector<Value>{noise({sizes[0], 24}), noise({24, sizes[1]}),
                              0.25 * static_cast<double>(sizes[0])};
  };
  const Module loaded = reload({{f, {{"rows", 1, 40}, {"columns", 2, 70}}, arguments}});
  for (int trial = 0; trial < 40; ++trial) {
    const std::vector<Value> call =
        arguments(std::array<std::int64_t, 2>{1 + trial, 2 + (trial * 7 % 69)});
    EXPECT_EQ(floats_of(loaded.function().call(call)), floats_of(f.call(call)));
  }
  EXPECT_EQ(loaded.stats().compiles, 0);
}

TEST_F(Bundle, HasTheBranchesAndSizesThatItsExamplesDidNotTake) {
  const Function f = module_of(R"(
def f(x):
    if x.sum() > 1000:
        return x[x > 600].sort().values
    while x.abs().max() > 100:
        x = x / 2
    return x
)")
                         .function();
  const Function loaded = reload({{f, {{"n", 1, 8}}, a_vector()}}).function();
  EXPECT_THAT(floats_of(loaded(float_vector({900, 1, 700}))), ElementsAre(700, 900));
  EXPECT_THAT(floats_of(loaded(float_vector({550, 550}))), ElementsAre());
  EXPECT_THAT(floats_of(loaded(float_vector({400, 8}))), ElementsAre(100, 2));
  EXPECT_THAT(floats_of(loaded(float_vector({3}))), ElementsAre(3));
}

TEST_F(Bundle, KeepsGradientsAndSeveralFunctions) {
  const Module module = module_of(R"(
def energy(x):
    return (x ** 3).sum()

def force(x):
    x = x.detach().requires_grad_()
    return torch.autograd.grad([energy(x)], [x])[0]
)");
  const Module loaded = reload(
      {{module.function("force"), {{"n", 1, 8}}, a_vector()},
       {module.function("energy").with_gradients({"x"}), {{"n", 1, 8}}, a_vector(), "both"}});
  EXPECT_THAT(loaded.function_names(), ElementsAre("both", "force"));
  EXPECT_THAT(floats_of(loaded.function()(float_vector({1, 2}))), ElementsAre(3, 12));
  EXPECT_THAT(floats_of(loaded.function("both")(float_vector({3})).to_tuple()[1]), ElementsAre(27));
}

TEST_F(Bundle, KeepsStateAndLeavesItsFileAlone) {
  const Function count =
      Library().load(TAPER_SOURCE_DIR "/tests/frontend/exported/programs/counter.pt2").function();
  count(float_vector({1, 2}));
  const Function loaded =
      reload({{count, {}, [&](Lengths) { return std::vector<Value>{noise({2})}; }}}).function();
  loaded(float_vector({1, 1}));
  EXPECT_THAT(floats_of(loaded(float_vector({1, 1}))), ElementsAre(30, 40));
  EXPECT_THAT(floats_of(Library().load(path).function()(float_vector({0, 0}))),
              ElementsAre(10, 20));
}

TEST_F(Bundle, RefusesWhatItWasNotWrittenFor) {
  const Function f = module_of("\ndef f(x):\n    return x[[0, 2]] + 1").function();
  const Function loaded = reload({{f, {{"n", 2, 8}}, a_vector()}}).function();
  EXPECT_THAT(report_of([&] { loaded(noise({9})); }),
              HasSubstr("dimension 0 of 'x' is 9, but the bundle takes 2 to 8"));
  EXPECT_THAT(report_of([&] { loaded(Tensor::empty({3}, DType::Int64)); }),
              HasSubstr("other dtypes"));
  const Error error = error_of([&] { loaded(noise({2})); });
  EXPECT_THAT(error.message(), HasSubstr("out of bounds"));
  EXPECT_EQ(error.line(), 3);
}

TEST_F(Bundle, IsNotWrittenIfNoCallWorks) {
  const Function f = module_of("\ndef f(x):\n    return x.view(3, 5, 7)").function();
  EXPECT_THROW(reload({{f, {{"n", 1, 8}}, a_vector()}}), Error);
  EXPECT_TRUE(std::filesystem::is_empty(scratch.folder));
}

}  // namespace
}  // namespace taper
