// Random chains of operators, views and writes must give the same bits fused as in plain loops.
// The elements stay small whole numbers, and no remainder is -0.0, so that no reduction depends on
// its order.
#include <random>
#include <regex>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <llvm/ADT/ArrayRef.h>

#include "core/dtype.h"
#include "driver/access.h"
#include "driver/inspect.h"
#include "ir/builder.h"
#include "taper/taper.h"
#include "trace/size_history.h"

namespace taper {
namespace {

// Every value has three dimensions, and `fit` makes any two agree, so no statement can fail.
constexpr std::string_view chain_prelude = R"(
import torch
import torch.nn.functional as F
from torch import Tensor

def data(sizes: list[int], step: int, dtype: torch.dtype) -> Tensor:
    count = sizes[0] * sizes[1] * sizes[2]
    return (torch.arange(count) * step % 13 - 4).to(dtype).view(sizes)

def fit(x: Tensor, other: Tensor) -> Tensor:
    for dim in range(3):
        if other.size(dim) > 1 or x.size(dim) * other.numel() > 200_000:
            x = x.narrow(dim, 0, min(x.size(dim), other.size(dim)))
    return x

def inside(x: Tensor, target: Tensor) -> Tensor:
    return x[: target.size(0), : target.size(1), : target.size(2)]

def small(x: Tensor) -> Tensor:
    return x.clamp(0, 9)

def picks(x: Tensor, dim: int) -> Tensor:
    return torch.arange(min(x.size(dim) + 2, 40)) * 5 % x.size(dim)
)";

// {a} and {b} are earlier values, and {d} and {e} are dimensions.
constexpr auto chain_expressions = std::to_array<std::string_view>({
    "small(fit({a}, {b}) + fit({b}, {a}))",
    "small(fit({a}, {b}) * fit({b}, {a}))",
    "torch.where(fit({a}, {b}) > 2, fit({b}, {a}), 1)",
    "torch.maximum(fit({a}, {b}), fit({b}, {a}))",
    "{a} // 2",
    "{a}.transpose({d}, {e})",
    "{a}.permute(2, 0, 1)",
    "{a}[:, :, ::2]",
    "{a}[..., {a}.size(2) // 3 :]",
    "{a}.narrow({d}, {a}.size({d}) // 2, 1)",
    "{a}.reshape({a}.size(1), 1, -1)",
    "{a}.reshape({a}.size(2), {a}.size(0), -1)",
    "{a}.flip({d})",
    "{a}.roll(3, {d})",
    "{a}.contiguous()",
    "F.pad({a}, [2, 1], value=3.0)",
    "torch.cat([{a}, {a}.narrow({d}, 0, 1) + 1], {d})",
    "({a}.sum({d}, keepdim=True, dtype=torch.int64) % 7).to({a}.dtype)",
    "({a}.double().sum([{d}, ({d} + 1) % 3], keepdim=True) % 7).abs().to({a}.dtype)",
    "({a}.float().sum() % 5 + {a}).to({a}.dtype)",
    "{a}.amax({d}, keepdim=True) - {a}",
    "{a}.amin({d}, keepdim=True)",
    "({a}.argmax({d}, keepdim=True) % 5).to({a}.dtype)",
    "({a}.double().cumsum({d}) % 5).abs().to({a}.dtype)",
    "{a}.index_select({d}, picks({a}, {d}))",
    "{a}.gather({d}, {a}.long() % {a}.size({d}))",
    "{a}.scatter_reduce({d}, {a}.long() % {a}.size({d}), {a} + 1, 'amax')",
});

constexpr auto chain_writes = std::to_array<std::string_view>({
    "{a}.add_(1).clamp_(0, 9)",
    "inside({a}, {b}).copy_(inside({b}, {a}))",
    "inside({a}, {b}).mul_(inside({b}, {a})).clamp_(0, 9)",
    "{a}[..., 1:].copy_(small({a}[..., :-1] * 2))",
    "{a}.copy_({a}.flip({d}))",
    "{a}.select({d}, -1).fill_(3)",
    "{a}.sub_({a}.amin({d}, keepdim=True))",
    "{a}.index_fill_({d}, picks({a}, {d})[:2], 5)",
});

// The last ones are long enough for threads, and none is a whole number of vectors.
constexpr auto chain_shapes = std::to_array<std::string_view>(
    {"[3, 4, 5]", "[1, 1, 37]", "[6, 17, 2]", "[2, 12, 35]", "[5, 18, 18]", "[2, 131, 270]",
     "[1, 1, 70001]", "[2100, 3, 11]"});

class ChainWriter {
 public:
  explicit ChainWriter(unsigned seed) : random_(seed) {}

  std::string source() {
    constexpr int statement_count = 7;
    const std::string_view dtype =
        name_of(pick<DType>({DType::Float32, DType::Float32, DType::Float64, DType::Int32,
                             DType::Int64, DType::Int8, DType::Float16, DType::BFloat16}));
    const std::string_view shape = pick<std::string_view>(chain_shapes);
    std::string text = fmt::format(
        "{0}\ndef inputs(extra: list[int]):\n    x = data([a + b for a, b in zip({1}, extra)], 5, "
        "torch.{2})\n    return x, {3}\n\n"
        "def chain(v0: Tensor, v1: Tensor):\n",
        chain_prelude, shape, dtype, below(4) == 0 ? "x[..., x.size(2) // 4 :]" : "(x * 3) % 7");

    int count = 2;
    for (int statement = 0; statement < statement_count; ++statement) {
      const bool is_write = below(4) == 0;
      const std::string line = fill(is_write ? pick<std::string_view>(chain_writes)
                                             : pick<std::string_view>(chain_expressions),
                                    count);
      text +=
          is_write ? fmt::format("    {}\n", line) : fmt::format("    v{} = {}\n", count++, line);
    }
    return text + fmt::format("    return [v{}, v{}, v0, v1]\n", count - 1, below(count));
  }

 private:
  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }

  template <typename Item>
  Item pick(llvm::ArrayRef<Item> items) {
    return items[below(items.size())];
  }

  std::string fill(std::string_view pattern, int count) {
    const std::array choices = {count - 1 - below(2), below(count), below(3), below(3)};
    return fmt::format(fmt::runtime(pattern), fmt::arg("a", fmt::format("v{}", choices[0])),
                       fmt::arg("b", fmt::format("v{}", choices[1])), fmt::arg("d", choices[2]),
                       fmt::arg("e", choices[3]));
  }

  std::mt19937 random_;
};

std::vector<std::string> run_chain(const Module& module, const Value& extra_sizes) {
  const Value inputs = module.function("inputs")(extra_sizes);
  const Value results = module.function("chain").call(inputs.to_tuple());

  std::vector<std::string> dumps;
  for (const Value& result : results.to_list()) {
    const Tensor tensor = result.to_tensor();
    const Tensor dense = tensor.contiguous();
    dumps.push_back(
        fmt::format("{} {} ", fmt::join(tensor.sizes(), ","), fmt::join(tensor.strides(), ",")));
    dumps.back().append(static_cast<const char*>(dense.raw_data()),
                        dense.numel() * element_size(dense.dtype()));
  }
  return dumps;
}

// `--gtest_random_seed=N --gtest_repeat=M --gtest_shuffle` tries other chains.
TEST(RandomChains, FusedKernelsMatchPlainLoops) {
  constexpr unsigned chain_count = 60;
  const unsigned first =
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * chain_count : 0;
  const Library library;
  for (unsigned seed = first; seed < first + chain_count; ++seed) {
    const std::string source = ChainWriter(seed).source();
    SCOPED_TRACE(source.substr(chain_prelude.size()));
    const Options fused{.threads = 1 + static_cast<int>(seed % 3),
                        .max_vector_bits = std::array{0, 0, 256, 128}[seed % 4]};
    const Module module = library.compile(source, fused);
    const Module reference = library.compile(source, {Backend::Reference});

    // After the first call some sizes vary, and later calls may be served by an earlier plan.
    std::mt19937 random(seed);
    const bool is_small = source.find("70001") == source.npos && seed % 2 == 0;
    for (int call = 0; call < (is_small ? 5 : 1); ++call) {
      const auto extra = [&] { return Value(call == 0 ? 0 : random() % 4); };
      const Value sizes = Value::list({extra(), extra(), extra()});
      EXPECT_TRUE(run_chain(module, sizes) == run_chain(reference, sizes))
          << "seed " << seed << ", call " << call;
    }
  }
}

TEST(RandomChains, TaperOptShowsTheKernelsThatACallLaunches) {
  const Library library;
  const std::regex names_of_steps("  #.*|\\b(t|constant|input)[0-9]+");
  for (unsigned seed = 0; seed < 20; ++seed) {
    const std::string source = ChainWriter(seed).source();
    const Module module = library.compile(source);
    const auto kernels = [&](bool is_decomposed) {
      const Value inputs = module.function("inputs")(Value::list({0, 0, 0}));
      Signature signature;
      llvm::for_each(inputs.to_tuple(), [&](const Value& input) { signature.add(input); });
      const Assumptions assumptions = SizeHistory().assume(signature);
      passes::Options options = Driver::pass_options(module);
      std::unique_ptr<ir::Graph> graph = ir::clone(Driver::definition(module, "chain").graph());
      if (is_decomposed) {
        options.arguments = &assumptions;
        passes::specialize_inputs(*graph, assumptions);
      }
      (is_decomposed ? passes::optimize_and_decompose : passes::optimize)(*graph, options);
      const std::string text = describe_kernels(std::move(graph), {}, inputs.to_tuple(),
                                                Driver::pass_options(module), KernelFormat::Kernel);
      return std::regex_replace(text, names_of_steps, "");
    };
    EXPECT_EQ(kernels(true), kernels(false)) << source.substr(chain_prelude.size());
  }
}

}  // namespace
}  // namespace taper
