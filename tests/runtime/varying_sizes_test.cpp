// One plan serves many sizes, and gives the bits that a plan for just one of them does.

#include <cstring>
#include <random>

#include <fmt/ranges.h>

#include "core/dtype.h"
#include "tests/harness/embedding.h"

namespace taper {
namespace {

struct VaryingProgram {
  const char* name;
  const char* result;  // Of x: (a, b), y: (b, c) and the int n.
  bool is_exact;       // On small whole numbers, in any order of summing.
};

constexpr auto varying_programs = std::to_array<VaryingProgram>({
    {"sums", "x.sum(0), x.sum(1), y.t().sum(), (x * 3).sum(1, keepdim=True) + x", true},
    {"norms", "torch.layer_norm(x, [x.size(1)]), x.softmax(0), y.var(1, correction=0)", false},
    {"products", "(x @ y).relu() + 1, x.t() @ x, (x[:, :, None] * y).sum(1)", true},
    {"views", "x.t().reshape(-1)[n::3] * 2, y[1:, :n].flip(0), x.roll(n, 1), x.tril(n - 3)", true},
    {"joins",
     "torch.cat([x.t(), y], 1) * 2, torch.stack(list(y[:n + 1]) + [y.sum(0)]), "
     "torch.constant_pad_nd(x, [n, 1]) + 1",
     true},
    {"writes",
     "x.clone()[:, :n].add_(1), y.clone().index_add_(0, torch.arange(y.size(0)) // 2, y), "
     "x.cumsum(1)",
     true},
    {"data", "x[x > 0] * 2, y.nonzero(), torch.ones(int((x > 3).sum())).cumsum(0)", true},
    {"images",
     "torch.max_pool2d(torch.conv2d(x[None, None].expand(1, 6, -1, -1), y.sum().expand(8, 6, 3, "
     "3), None, 1, 2).relu(), 3, 2, 1)",
     true},
    {"attention",
     "torch.nn.functional.scaled_dot_product_attention(x, y.t(), y.t(), is_causal=n % 2 == 0),",
     false},
});

class VaryingSizes : public testing::TestWithParam<VaryingProgram> {
 protected:
  Module compile(const Options& options) const {
    return library_.compile(
        with_imports(std::string("\ndef f(x: Tensor, y: Tensor, n: int):\n    return ") +
                     GetParam().result),
        options);
  }

  // They lie around the sizes at which a kernel or a schedule changes, and are often equal.
  std::vector<Value> arguments(bool are_whole) {
    constexpr std::array sizes = {0, 1, 2, 3, 4, 5, 8, 9, 10, 16, 17, 31, 32, 33, 64, 65, 255, 257};
    const auto size = [&] { return sizes.at(random_() % sizes.size()); };
    const int b = size();
    const int a = random_() % 4 == 0 ? b : size();
    const int c = random_() % 4 == 0 ? a % 66 : size() % 66;
    return {numbers({a, b}, are_whole), numbers({b, c}, are_whole),
            static_cast<int>(random_() % 7)};
  }

  // The shapes and the bits of the results, or that there was an error.
  static std::string outcome(const Module& module, const std::vector<Value>& arguments) {
    try {
      const Value result = module.function().call(arguments);
      std::string text;
      for (const Value& item :
           result.kind() == Value::Kind::Tuple ? result.to_tuple() : std::vector{result}) {
        const Tensor tensor = item.to_tensor().contiguous();
        text += fmt::to_string(fmt::join(tensor.sizes(), ","));
        text.append(static_cast<const char*>(tensor.raw_data()),
                    tensor.numel() * element_size(tensor.dtype()));
      }
      return text;
    } catch (const Error& error) {
      return error.kind() == ErrorKind::Runtime ? "error" : throw;
    }
  }

  static std::string describe(const std::vector<Value>& arguments) {
    return fmt::format("{} {} {}", arguments[0].to_tensor().sizes(),
                       arguments[1].to_tensor().sizes(), arguments[2].to_int());
  }

 private:
  Tensor numbers(const std::vector<std::int64_t>& sizes, bool are_whole) {
    Tensor tensor = Tensor::empty(sizes, DType::Float32);
    std::generate_n(tensor.data<float>(), tensor.numel(), [&] {
      return are_whole ? static_cast<float>(1 + (random_() % 4))
                       : std::normal_distribution<float>()(random_);
    });
    return tensor;
  }

  Library library_;
  std::mt19937 random_;
};

TEST_P(VaryingSizes, GiveTheBitsOfAStaticPlanAndOfTheReference) {
  const Module module = compile({.threads = 2});
  const Module reference = compile({.backend = Backend::Reference});
  for (int call = 0; call < 48; ++call) {
    const bool is_for_reference = GetParam().is_exact && call % 4 != 3;
    const std::vector<Value> given = arguments(is_for_reference);
    const std::string got = outcome(module, given);
    if (is_for_reference ? given[0].to_tensor().numel() < 2000 : call % 4 == 3) {
      EXPECT_TRUE(got == outcome(is_for_reference ? reference : compile({.threads = 2}), given))
          << describe(given);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Programs, VaryingSizes, testing::ValuesIn(varying_programs),
                         [](const auto& test) { return test.param.name; });

constexpr const char* varying_source = R"(
def block(x: Tensor) -> Tensor:
    h = torch.layer_norm(x, [16]) @ torch.ones(16, 16)
    return torch.nn.functional.scaled_dot_product_attention(h, h, h).mean(1)

def lstm(x: Tensor) -> Tensor:
    state = torch.zeros(1, x.size(0), 16)
    weights = [torch.ones(64, 16), torch.ones(64, 16)]
    return torch.lstm(x, [state, state], weights, False, 1, 0.0, False, False, True)[0]

def collect(x: Tensor) -> Tensor:
    rows: List[Tensor] = []
    for t in range(x.size(1)):
        rows.append(x[:, t].exp())
    return torch.stack(rows)
)";

Tensor batch_of(std::int64_t batch, std::int64_t length) {
  return counting_tensor({batch, length, 16});
}

TEST(PreparedRanges, LeaveNoCallToPlanOrCompile) {
  for (const char* name : {"block", "lstm", "collect"}) {
    const Module module = module_of(varying_source);
    const Function function = module.function(name);
    function.prepare({{"batch", 1, 9}, {"length", 1, 300}},
                     [](auto sizes) { return std::vector<Value>{batch_of(sizes[0], sizes[1])}; });
    const Module::Stats before = module.stats();
    EXPECT_GT(before.code_bytes, 0);
    EXPECT_GT(before.planning_time, before.compile_time / 2);

    std::mt19937 random;
    for (int call = 0; call < 300; ++call) {
      const std::vector<Value> arguments = {
          batch_of(1 + (random() % 9), 1 + (random() % (call % 2 == 0 ? 12 : 300)))};
      function.call(arguments, {}, {.allow_compile = false});
    }
    EXPECT_EQ(module.stats().plans, before.plans) << name;
  }
}

TEST(PreparedRanges, ExplainWhyAnotherSizeNeedsAPlan) {
  std::string reasons;
  const Function function =
      function_of_x(Library(), "x * (2 if x.size(0) < 10 else 3)",
                    {.explain_plans = [&](std::string_view line) { reasons = line; }});
  for (const std::int64_t size : {3, 4, 1, 20}) {
    function(counting_tensor({size}));
  }
  EXPECT_THAT(reasons, AllOf(HasSubstr(":3: "), HasSubstr("x.size0 <= 9")));
}

TEST(PreparedRanges, NeedNoFirstPlanForOneShapeIfAllSizesMayVary) {
  const Module module = Library().compile(with_imports(varying_source), {.vary_all_sizes = true});
  module.function("block")(batch_of(3, 20));
  module.function("block")(batch_of(5, 23));
  EXPECT_EQ(module.stats().plans, 1);
}

}  // namespace
}  // namespace taper
