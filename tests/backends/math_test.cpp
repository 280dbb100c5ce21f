// The CPU backend's transcendental functions, against the C library's in extended precision.
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "taper/taper.h"

namespace taper {
namespace {

struct MathCase {
  std::string_view name;
  long double (*exact)(long double);
};

constexpr auto math_cases = std::to_array<MathCase>({
    {"exp", expl},
    {"log", logl},
    {"tanh", tanhl},
    {"erf", erfl},
    {"log1p", log1pl},
    {"sin", sinl},
    {"cos", cosl},
});

// Every magnitude, the intervals where the approximations switch, the zeros of sin and cos, and the
// special values.
template <typename Real>
std::vector<Real> math_inputs() {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> inputs = {0,
                              1,
                              Limits::min(),
                              Limits::denorm_min(),
                              Limits::max(),
                              Limits::infinity(),
                              Limits::quiet_NaN()};
  std::mt19937_64 random(1);
  std::uniform_real_distribution<Real> unit(0, 1);
  for (int count = 0; count < 3000; ++count) {
    const int exponent =
        static_cast<int>(random() % (2 * Limits::max_exponent)) - Limits::max_exponent;
    inputs.insert(inputs.end(), {std::ldexp(unit(random), exponent), 2 * unit(random),
                                 12 * unit(random), Limits::max_exponent * unit(random)});
    const auto quarter_turns = static_cast<long double>(random() >> (30 + (count % 32)));
    inputs.push_back(static_cast<Real>(quarter_turns * std::numbers::pi_v<long double> / 2));
  }
  for (std::size_t index = inputs.size(); index-- > 0;) {
    inputs.push_back(-inputs[index]);
  }
  return inputs;
}

template <typename Real>
bool is_within_four_ulp(Real got, long double exact) {
  const auto nearest = static_cast<Real>(exact);
  if (!std::isfinite(nearest) || exact == 0) {
    return std::isnan(nearest) ? std::isnan(got)
                               : got == nearest && std::signbit(got) == std::signbit(nearest);
  }
  const Real size = std::fabs(nearest);
  const Real ulp =
      std::max(size - std::nextafter(size, Real{0}), std::numeric_limits<Real>::denorm_min());
  return std::fabs(got - exact) <= 4 * static_cast<long double>(ulp);
}

template <typename Real>
void expect_accurate_math(int vector_bits) {
  std::vector<Real> inputs = math_inputs<Real>();
  const Tensor x = Tensor::from_blob(inputs.data(), {std::ssize(inputs)}, dtype_of<Real>());
  for (const auto& [name, exact] : math_cases) {
    const std::string source = fmt::format("def f(x):\n    return x.{}()\n", name);
    const Tensor y =
        Library().compile(source, {.max_vector_bits = vector_bits}).function()(x).to_tensor();
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const Real got = y.data<Real>()[index];
      ASSERT_TRUE(is_within_four_ulp(got, exact(inputs[index]))) << fmt::format(
          "{}({}) gave {} with {}-bit vectors", name, inputs[index], got, vector_bits);
    }
  }
}

TEST(KernelMath, StaysWithinFourUlpAtEveryVectorWidth) {
  for (const int vector_bits : {128, 256, 512}) {
    expect_accurate_math<float>(vector_bits);
    expect_accurate_math<double>(vector_bits);
  }
}

}  // namespace
}  // namespace taper
