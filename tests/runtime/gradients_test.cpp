// Gradients as a host takes them, and random programs against finite differences.

#include <array>
#include <cmath>
#include <random>

#include <fmt/format.h>

#include "tests/harness/embedding.h"

namespace taper {
namespace {

TEST(WithGradients, GivesTheResultAndThenEachGradient) {
  const Function function = module_of(R"(
def f(x: Tensor, scale: float, y: Tensor):
    return {"energy": x * x * y * scale, "other": x}
)")
                                .function()
                                .with_gradients({"y", "x"}, "energy");
  const Tensor x = float_vector({1, 2});
  const std::vector<Value> results = function(x, 2.0, float_vector({3})).to_tuple();
  ASSERT_EQ(results.size(), 3);
  EXPECT_THAT(floats_of(results[0].to_dict()[0].second), ElementsAre(6, 24));
  EXPECT_THAT(floats_of(results[1]), ElementsAre(10));
  EXPECT_THAT(floats_of(results[2]), ElementsAre(12, 24));
}

TEST(WithGradients, NamesWhatIsWrong) {
  const Function function = module_of("\ndef f(x: Tensor, n: int):\n    return x, n").function();
  EXPECT_THAT(report_of([&] { function.with_gradients({"y"}, 0); }), HasSubstr("no parameter 'y'"));
  EXPECT_THAT(report_of([&] { function.with_gradients({"n"}, 0); }), HasSubstr("only a tensor"));
  EXPECT_THAT(report_of([&] { function.with_gradients({"x"}); }), HasSubstr("name the tensor"));
  EXPECT_THAT(report_of([&] { function.with_gradients({"x"}, 1); }), HasSubstr("no tensor at 1"));
}

TEST(WithGradients, RefusesASavedTensorThatWasOverwritten) {
  const Function function = function_of_x(Library(), "x.exp().add_(1)").with_gradients({"x"});
  EXPECT_THAT(report_of([&] { function(float_vector({1})); }), HasSubstr("modified by an inplace"));
}

TEST(WithGradients, NeedsADerivativeForAKernel) {
  const auto twice = [](const Tensor& x) { return float_vector({2 * floats_of(x)[0]}); };
  for (const bool has_meta : {false, true}) {
    Library library;
    library.define("demo::twice", {"x"}, twice).release();
    if (has_meta) {
      const auto meta = [](const Tensor& /*x*/) { return TensorSpec(DType::Float32, {1}); };
      library.register_meta("demo::twice", meta).release();
    }
    const auto slope = [&] {
      const Function function = function_of_x(library, "torch.ops.demo.twice(x * x) * x");
      return floats_of(function.with_gradients({"x"})(float_vector({3})).to_tuple()[1]);
    };
    EXPECT_THAT(report_of(slope), HasSubstr("derivative of demo::twice is not implemented"));
    const Registration rule = library.register_derivative(
        "demo::twice",
        with_imports("\ndef rule(grad: Tensor) -> Tensor:\n    return torch.ops.demo.twice(grad)"));
    EXPECT_THAT(slope(), ElementsAre(54));
  }
}

TEST(WithGradients, MakesNoPlanForNewCountsOfAtomsAndEdges) {
  const Module module = module_of(R"(
def energy(x: Tensor) -> Tensor:
    first, second = (torch.cdist(x.detach(), x.detach()) < 20).triu(1).nonzero().unbind(1)
    return (x[first] - x[second]).norm(2, 1).reciprocal().sum()
)");
  const Function forces = module.function().with_gradients({"x"});
  for (std::int64_t atoms = 40; atoms < 44; ++atoms) {
    forces(counting_tensor({atoms, 3}));
  }
  const std::uint64_t plans = module.stats().plans;
  for (std::int64_t atoms = 44; atoms < 60; ++atoms) {
    forces(counting_tensor({atoms, 3}));
  }
  EXPECT_EQ(module.stats().plans, plans);
}

// Each sets `c` from the 3×4 tensors `a` and `b`, or writes to it. All are smooth near the inputs.
constexpr auto gradient_steps = std::to_array<const char*>({
    "c = {a}.sin() * {b}",
    "c = {a} / (2 + {b}.tanh())",
    "c = {a}.softmax(1) + {b}.var(0)",
    "c = ({a} @ {b}.t()).tanh() @ {a}",
    "c = {a}.t().reshape(3, 4) + {b}[1].expand(3, 4)",
    "c = torch.cat([{a}[:, 1::2], {b}.flip(0)[:, :2]], 1).cumsum(0)",
    "c = {a}[torch.tensor([2, 0, 2])].index_add(1, torch.tensor([0, 0, 3, 1]), {b})",
    "c = {a}.clone(); c[1:, ::2].mul_({b}[:2, 1:3]); c.t()[3] = {b}[:, 0].cos()",
    "c = {a} + 1; view = c[:, 1]; c.add_({b}); c = c + view.exp().log1p().unsqueeze(1)",
    "c = {a}.sigmoid() * {b}[x > 0].sum()",
    "c = {a} * {b}.cos() if bool(x.sum() > 0) else {a} - {b}",
    "c = {a}\n    for _ in range(int((x > 0.5).sum())): c = (c * {b}).tanh()",
});

std::string random_gradient_program(std::mt19937& random) {
  std::string source = "\ndef f(x: Tensor) -> Tensor:\n    v0 = x\n";
  constexpr unsigned length = 4;
  for (unsigned count = 1; count <= length; ++count) {
    const char* step = gradient_steps.at(random() % gradient_steps.size());
    const std::string line =
        fmt::format(fmt::runtime(step), fmt::arg("a", fmt::format("v{}", count - 1)),
                    fmt::arg("b", fmt::format("v{}", random() % count)));
    source += fmt::format("    {}\n    v{} = c\n", line, count);
  }
  return source + fmt::format(R"(    return (v{} * torch.arange(4)).sin().sum()

def bend(x: Tensor) -> Tensor:
    leaf = x if x.requires_grad else x.detach().requires_grad_()
    slope = torch.autograd.grad([f(leaf)], [leaf], create_graph=True)[0]
    assert slope is not None
    return slope.sin().sum()
)",
                              length);
}

void expect_finite_differences(const Function& function, std::mt19937& random) {
  constexpr double step = 1e-6;
  std::array<double, 12> point{};
  std::array<double, 12> direction{};
  for (std::array<double, 12>* numbers : {&point, &direction}) {
    std::ranges::generate(*numbers, [&] { return std::uniform_real_distribution(-1.0)(random); });
  }
  const auto at = [&](double distance) {
    Tensor x = Tensor::empty({3, 4}, DType::Float64);
    std::ranges::transform(point, direction, x.data<double>(),
                           [&](double start, double way) { return start + (distance * way); });
    const std::vector<Value> results = function(x).to_tuple();
    const Tensor gradient = results[1].to_tensor().contiguous();
    return std::pair(
        *results[0].to_tensor().data<double>(),
        std::inner_product(direction.begin(), direction.end(), gradient.data<double>(), 0.0));
  };
  const double difference = (at(step).first - at(-step).first) / (2 * step);
  EXPECT_NEAR(at(0).second, difference, 1e-5 * (1 + std::abs(difference)));
}

TEST(RandomPrograms, HaveTheGradientsOfFiniteDifferences) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    const std::string source = with_imports(random_gradient_program(random));
    SCOPED_TRACE(source);
    const Module module =
        Library().compile(source, {.backend = seed % 6 == 0 ? Backend::CPU : Backend::Reference,
                                   .threads = 1,
                                   .optimize = seed % 3 != 1});
    for (const char* name : {"f", "bend"}) {
      expect_finite_differences(module.function(name).with_gradients({"x"}), random);
    }
  }
}

}  // namespace
}  // namespace taper
