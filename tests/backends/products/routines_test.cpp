// The tiled products give what their definitions do, for each instruction set, at any size, stride
// and thread count. An instruction set's shape of tile is also tested where the processor lacks it.

#include "tests/harness/routines.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <random>
#include <type_traits>
#include <utility>

#include <gtest/gtest.h>

#include "backends/cpu/target.h"
#include "backends/library/library.h"
#include "backends/products/routine.h"

#pragma GCC diagnostic ignored "-Wpsabi"
#define TAPER_VECTOR_CODE

namespace taper::products::like_avx512 {
constexpr int vector_bytes = 64;
constexpr int tile_vectors = 4;
#include "backends/products/portable_vectors.h"
#include "backends/products/tile_template.h"
}  // namespace taper::products::like_avx512

#undef TAPER_VECTOR_CODE

namespace taper::products {
namespace {

// The parameter is the width of the vectors, or 0 for AVX-512's on any processor.
class TiledProducts : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() > cpu::host_target().vector_bits) {
      GTEST_SKIP();
    }
  }

  static int trials(int count) { return GetParam() == 0 ? count / 4 : count; }

  std::int64_t pick(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  // Small whole numbers, so that sums of their products are exact in any order. Its storage is just
  // large enough.
  Tensor digits(const Layout& layout) {
    const Span span = span_of(layout);
    const std::int64_t size = element_size(layout.dtype);
    const std::shared_ptr<Storage> storage = allocate_storage((span.end - span.begin) * size);
    for (std::int64_t at = 0; at < storage->bytes; at += size) {
      store_element(layout.dtype, storage->data + at, pick(-4, 4));
    }
    return make_tensor(layout, storage, -span.begin);
  }

  // Mostly dense, with its axes in any order.
  Tensor any_digits(DType dtype, ShapeRef sizes) {
    Shape order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    if (pick(0, 1) == 0) {
      std::ranges::shuffle(order, random_);
    }
    Layout layout{dtype, Shape(sizes), Shape(sizes.size())};
    for (std::int64_t reach = 1; const std::int64_t axis : llvm::reverse(order)) {
      layout.strides[axis] = reach * pick({1, 1, 1, 1, 1, 1, 1, 1, 1, 2, -1, 0});
      reach = std::max(reach, std::abs(layout.strides[axis]) * sizes[axis]);
    }
    return digits(layout);
  }

  // Within `tolerance` of the largest finite element. The result also reaches `finish`, once.
  void expect_as_defined(taper::Routine routine, const std::vector<Value>& arguments,
                         bool is_constant, double tolerance = 0) {
    const llvm::ArrayRef<LibraryCall> calls = library_calls();
    const LibraryCall& call = *std::ranges::find(calls, routine, &LibraryCall::routine);
    const Layout layout = call.results(fixed_arguments(arguments))[0].example();
    std::vector<Value> shown = arguments;
    std::vector<Operand> operands;
    std::vector<std::byte*> addresses;
    for (auto&& [argument, given] : llvm::zip(shown, arguments)) {
      if (argument.kind() == Value::Kind::Tensor) {
        addresses.push_back(operands.emplace_back(operand_of(tensor_of(given))).data);
        argument = is_constant ? given : make_tensor(tensor_of(given), nullptr);
      }
    }
    const Tensor want = allocate_tensor(layout);
    addresses.push_back(want->data());
    Holdings holdings;
    prepare_library_call(call, arguments, layout, 1, holdings)(addresses.data());

    PackedWeights weights;
    const Request request{shown, layout,
                          GetParam() == 0 ? like_avx512::tiles_for : instruction_set(GetParam()),
                          static_cast<int>(pick(1, 3)), weights};
    const Tensor got = allocate_tensor(layout);
    std::memset(got->data(), 0x55, got->storage->bytes);
    Output output{operand_of(tensor_of(got))};
    const std::int64_t size = element_size(layout.dtype);
    const std::int64_t stride =
        size * (routine == taper::Routine::Matmul ? layout.sizes.back() : layout.sizes[1]);
    const auto finish = [&](Share rows, Share columns, Matrix box) {
      copy_matrix(box, rows.size(), columns.size(), size,
                  got->data() + (rows.begin * stride) + (columns.begin * size), stride);
    };
    if (routine != taper::Routine::Attention && pick(0, 1) == 0) {
      output = {{nullptr, layout.sizes, layout.strides, size}, false, finish};
    }
    make_routine(routine, request)->run(operands, output);
    expect_near(got, want, tolerance);
  }

  static void expect_near(const Tensor& got, const Tensor& want, double tolerance) {
    const auto element = [](const Tensor& tensor, std::int64_t index) {
      return load_element(tensor->dtype, tensor->data() + (index * element_size(tensor->dtype)))
          .to_float();
    };
    double largest = 0;
    for (std::int64_t index = 0; index < want.numel(); ++index) {
      largest = std::isfinite(element(want, index))
                    ? std::max(largest, std::abs(element(want, index)))
                    : largest;
    }
    for (std::int64_t index = 0; index < want.numel(); ++index) {
      const double a = element(got, index);
      const double b = element(want, index);
      ASSERT_TRUE(a == b || (std::isnan(a) && std::isnan(b)) ||
                  std::abs(a - b) <= tolerance * largest)
          << "element " << index << " of " << format_shape(want->sizes) << " is " << a << ", not "
          << b;
    }
  }

  void fill_normally(const Tensor& tensor, double mean) {
    std::normal_distribution<> normal(mean);
    for_each_element(tensor, [&](std::byte* address) {
      store_element(tensor->dtype, address, normal(random_));
    });
  }

 private:
  std::mt19937 random_;
};

TEST_P(TiledProducts, MultiplyMatrices) {
  for (int trial = 0; trial < trials(120); ++trial) {
    SCOPED_TRACE(trial);
    const DType right =
        pick({DType::Float32, DType::Float32, DType::Float64, DType::Float16, DType::BFloat16});
    const DType left = right == DType::Float64 ? right : DType::Float32;
    const std::int64_t rows = trial % 10 == 0 ? pick(250, 300) : pick(1, pick({1, 5, 30}));
    const std::int64_t inner = trial % 10 == 1 ? pick(257, 2100) : pick(1, 70);
    const std::int64_t columns = pick(1, trial % 10 < 2 ? 70 : 200);
    const auto matrices = [&](DType dtype, Shape sizes) {
      sizes.insert(sizes.begin(), trial % 4 == 2 ? 2 : 0, 2);
      return any_digits(dtype, sizes);
    };
    expect_as_defined(taper::Routine::Matmul,
                      {matrices(left, {rows, inner}), matrices(right, {inner, columns}),
                       pick(0, 1) == 0 ? Value() : any_digits(left, {columns})},
                      pick(0, 1) == 0);
  }
}

// The quick instructions of AVX2 overflow on a left byte of 128 or more, wherever it lies.
TEST_P(TiledProducts, MultiplyBytesExactly) {
  for (int trial = 0; trial < trials(80); ++trial) {
    SCOPED_TRACE(trial);
    const auto words = [&](ShapeRef sizes, std::initializer_list<int> bytes) {
      const Tensor tensor = digits(contiguous_layout(DType::Int32, sizes));
      std::generate_n(tensor->data(), tensor->storage->bytes,
                      [&] { return static_cast<std::byte>(pick(bytes)); });
      return tensor;
    };
    const std::int64_t inner = pick(1, trial % 10 == 0 ? 300 : 20);
    const Tensor left = words({pick(1, 14), inner}, {0, 1, 126, 127, 127});
    if (trial % 4 > 0) {
      std::memset(left->data() + (4 * pick(0, left.numel() - 1)), 255, 4);
    }
    expect_as_defined(taper::Routine::Matmul,
                      {left, words({inner, pick(1, 70)}, {-128, -128, -1, 127}), Value()},
                      pick(0, 1) == 0);
  }
}

TEST_P(TiledProducts, Convolve) {
  for (int trial = 0; trial < trials(120); ++trial) {
    SCOPED_TRACE(trial);
    const DType dtype = trial % 7 == 0 ? DType::Float64 : DType::Float32;
    const bool is_depthwise = trial % 4 == 0;
    const std::int64_t groups = is_depthwise ? pick(2, 90) : pick({1, 1, 3});
    const std::int64_t inputs = is_depthwise ? 1 : pick({1, 3, 8, 35});
    const std::int64_t outputs = is_depthwise ? 1 : pick(1, inputs > 8 || groups > 1 ? 20 : 80);
    Shape input = {pick(1, 2), groups * inputs};
    Shape weight = {groups * outputs, inputs};
    std::array<Shape, 4> geometry;  // Strides, padding before and after, and dilations.
    for (const std::int64_t axes = pick(1, 3); std::ssize(input) < axes + 2;) {
      weight.push_back(pick(1, axes == 3 ? 2 : 4));
      for (auto&& [list, value] : llvm::zip(geometry, Shape{pick(1, 3), pick(0, 4 / axes),
                                                            pick(0, 4 / axes), pick({1, 1, 2})})) {
        list.push_back(value);
      }
      const std::int64_t reach = (geometry[3].back() * (weight.back() - 1)) + 1;
      input.push_back(std::max<std::int64_t>(reach - geometry[1].back() - geometry[2].back(), 1) +
                      pick(0, axes == 1 ? 200 : 24 / axes / axes));
    }
    expect_as_defined(
        taper::Routine::Convolution,
        {any_digits(dtype, input), any_digits(dtype, weight),
         pick(0, 1) == 0 ? Value() : any_digits(dtype, {weight[0]}), int_list(geometry[0]),
         int_list(geometry[1]), int_list(geometry[2]), int_list(geometry[3]), false, groups},
        pick(0, 1) == 0);
  }
}

TEST_P(TiledProducts, StayAccurateByWinogradsMethodAndKeepAnInfinityToItsNeighbours) {
  for (int trial = 0; trial < trials(4); ++trial) {
    SCOPED_TRACE(trial);
    const Tensor input = digits(
        contiguous_layout(DType::Float32, {trial == 1 ? 2 : 1, trial == 2 ? 300 : pick(32, 40),
                                           pick(13, 15), pick(13, trial == 3 ? 70 : 15)}));
    const Tensor weight =
        digits(contiguous_layout(DType::Float32, {trial == 1 ? 70 : 33, input->sizes[1], 3, 3}));
    fill_normally(input, trial % 2);
    fill_normally(weight, 0);
    input.data<float>()[100] = trial % 2 == 0 ? INFINITY : 0;
    const Value ones = int_list({1, 1});
    expect_as_defined(taper::Routine::Convolution,
                      {input, weight, any_digits(DType::Float32, {weight->sizes[0]}), ones,
                       int_list({1, 2}), ones, ones, false, 1},
                      true, 1e-5);
  }
}

TEST_P(TiledProducts, Attend) {
  for (int trial = 0; trial < trials(60); ++trial) {
    SCOPED_TRACE(trial);
    const DType dtype = trial % 5 == 0 ? DType::Float64 : DType::Float32;
    const std::int64_t batch = pick(1, 2);
    const std::int64_t shared = pick(1, 2);
    const std::int64_t heads = shared * pick({1, 1, 5});
    const std::int64_t queries = pick(1, pick({1, 5, 40}));
    const std::int64_t keys = pick(1, pick({5, 40, 150}));
    const std::int64_t width = pick(1, 20);
    const Tensor key = any_digits(dtype, {batch, shared, keys, width});
    const Tensor scale = digits({DType::Float64});
    *scale.data<double>() = 0.125;

    // The mask hides some rows altogether, and the last keys from all.
    const Tensor mask =
        digits({dtype, {batch, heads, queries, keys}, {0, 0, pick({keys, std::int64_t{0}}), 1}});
    const std::int64_t shown = pick(0, keys);
    for (std::int64_t index = 0; index * element_size(dtype) < mask->storage->bytes; ++index) {
      if (index % keys >= shown || index / keys == 2) {
        store_element(dtype, mask->data() + (index * element_size(dtype)), -INFINITY);
      }
    }
    if (trial % 9 == 1) {
      store_element(dtype, key->data() + ((keys - 1) * key->strides[2] * element_size(dtype)), NAN);
    }
    expect_as_defined(taper::Routine::Attention,
                      {any_digits(dtype, {batch, heads, queries, width}), key,
                       any_digits(dtype, {batch, shared, keys, pick(1, 70)}), scale,
                       trial % 3 == 1 ? Value(mask) : Value(), trial % 3 == 2, trial % 2 == 0},
                      false, dtype == DType::Float32 ? 1e-6 : 1e-14);
  }
}

INSTANTIATE_TEST_SUITE_P(Bits, TiledProducts, testing::Values(0, 128, 256, 512),
                         testing::PrintToStringParamName());

TEST(PackedWeights, SharesACopyForAsLongAsItIsHeld) {
  PackedWeights weights;
  const Tensor weight = allocate_tensor(contiguous_layout(DType::Float32, {4, 4}));
  int copies = 0;
  const auto packed = [&](const Tensor& tensor, const char* format) {
    return weights.find_or_pack(tensor, format, 64, [&](std::byte* /*target*/) { ++copies; });
  };

  std::shared_ptr<Storage> held = packed(weight, "blocked");
  EXPECT_EQ(packed(weight, "blocked"), held);
  EXPECT_NE(packed(weight, "plain"), held);
  EXPECT_NE(packed(make_tensor({DType::Float32, {4, 4}, {1, 4}}, weight->storage), "blocked"),
            held);
  held.reset();
  packed(weight, "blocked");
  EXPECT_EQ(copies, 4);
}

}  // namespace
}  // namespace taper::products
