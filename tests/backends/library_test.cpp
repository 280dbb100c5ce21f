// What scripts cannot see of library calls: threads and odd strides.

#include "backends/library/library.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include <gtest/gtest.h>

#include "core/tensor.h"
#include "core/value.h"
#include "tests/harness/routines.h"

namespace taper {
namespace {

/// Small whole numbers, so that sums of their products are exact in any order.
Tensor random_digits(DType dtype, ShapeRef sizes, unsigned seed) {
  std::mt19937 random(seed);
  const Tensor tensor = allocate_tensor(contiguous_layout(dtype, sizes));
  for_each_element(tensor, [&](std::byte* address) {
    store_element(dtype, address, static_cast<int>(random() % 9) - 4);
  });
  return tensor;
}

Tensor restrided(const Tensor& tensor, Shape sizes, Shape strides, std::int64_t offset = 0) {
  return make_tensor({tensor->dtype, std::move(sizes), std::move(strides)}, tensor->storage,
                     offset);
}

std::vector<double> elements_of(const Tensor& tensor) {
  std::vector<double> elements;
  for_each_element(tensor, [&](const std::byte* address) {
    elements.push_back(load_element(tensor->dtype, address).to_complex().real());
  });
  return elements;
}

/// A call with one result, prepared with all of its tensors as constants.
struct ConstantCall {
  ConstantCall(Routine routine, std::vector<Value> values, int threads)
      : arguments(std::move(values)) {
    const llvm::ArrayRef<LibraryCall> calls = library_calls();
    const LibraryCall& call = *std::ranges::find(calls, routine, &LibraryCall::routine);
    layout = call.results(fixed_arguments(arguments))[0].example();
    Holdings holdings;
    prepared = prepare_library_call(call, arguments, layout, threads, holdings);
  }

  std::vector<double> run() const {
    std::vector<std::byte*> addresses;
    for (const Value& argument : arguments) {
      if (argument.kind() == Value::Kind::Tensor) {
        addresses.push_back(argument.to_tensor()->data());
      }
    }
    const Tensor result = allocate_tensor(layout);
    addresses.push_back(result->data());
    prepared(addresses.data());
    return elements_of(result);
  }

  std::vector<Value> arguments;
  Layout layout;
  PreparedCall prepared;
};

std::vector<double> product_by_definition(const Tensor& a, const Tensor& b, const Tensor& bias) {
  const std::vector<double> left = elements_of(a);
  const std::vector<double> right = elements_of(b);
  const std::vector<double> start = elements_of(bias);
  const std::int64_t inner = b->sizes[0];
  const std::int64_t columns = b->sizes[1];

  std::vector<double> sums;
  for_each_index({a->sizes[0], columns}, [&](ShapeRef at) {
    double& sum = sums.emplace_back(start[at[1]]);
    for (std::int64_t k = 0; k < inner; ++k) {
      sum += left[(at[0] * inner) + k] * right[(k * columns) + at[1]];
    }
  });
  return sums;
}

TEST(LibraryCalls, MultiplyWithAnyStrides) {
  for (const DType dtype : {DType::Float32, DType::Float64, DType::Int64, DType::Complex128}) {
    const Tensor digits = random_digits(dtype, {40'000}, 1);
    for (const std::int64_t rows : {1, 7, 65}) {
      for (const Shape& strides : {Shape{130, 1}, Shape{1, 130}, Shape{0, 1}, Shape{-140, 2}}) {
        const Tensor a = restrided(digits, {rows, 130}, strides, 20'000);
        const Tensor b = restrided(digits, {130, 67}, strides, 19'000);
        const Tensor bias = restrided(digits, {67}, {strides[0]}, 18'000);
        EXPECT_EQ(ConstantCall(Routine::Matmul, {a, b, bias}, 2).run(),
                  product_by_definition(a, b, bias))
            << name_of(dtype) << " " << rows << " " << format_shape(strides);
      }
    }
  }
}

TEST(LibraryCalls, RunFromManyThreadsAtOnce) {
  const Value ones = Value::list({1, 1});
  const std::vector<ConstantCall> calls = {
      {Routine::Convolution,
       {random_digits(DType::Float32, {2, 8, 12, 12}, 1),
        random_digits(DType::Float32, {16, 8, 3, 3}, 2), Value(), ones, ones, ones, ones, false, 1},
       2},
      {Routine::Fft, {random_digits(DType::Float32, {16, 154}, 3), false}, 2}};

  for (const ConstantCall& call : calls) {
    const std::vector<double> alone = call.run();
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int repeat = 0; repeat < 5; ++repeat) {
          EXPECT_EQ(call.run(), alone);
        }
      });
    }
  }
}

TEST(LibraryCalls, SortStablyWithNanLargest) {
  for (const std::int64_t length : {9, 500}) {
    const Tensor keys = random_digits(DType::Float32, {length}, 1);
    auto* const values = keys.data<float>();
    std::ranges::copy(std::array{0.0F, -NAN, -0.0F, INFINITY, NAN, 0.0F}, values);
    const auto rank = [&](double index) {
      const float value = values[static_cast<std::size_t>(index)];
      return std::pair(std::isnan(value), std::isnan(value) ? 0 : value);
    };

    std::vector<double> order(length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::less(), rank);
    EXPECT_EQ(ConstantCall(Routine::Argsort, {keys, 0, false}, 1).run(), order);
    std::ranges::stable_sort(order, std::greater(), rank);
    EXPECT_EQ(ConstantCall(Routine::Argsort, {keys, 0, true}, 1).run(), order);
  }
}

}  // namespace
}  // namespace taper
