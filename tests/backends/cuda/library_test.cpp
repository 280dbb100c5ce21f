// Library calls on the GPU give what they give on the CPU, whatever the strides.

#include "backends/cuda/library/library.h"

#include <future>
#include <random>

#include <gtest/gtest.h>

#include "core/tensor.h"
#include "core/value.h"
#include "tests/harness/gpu.h"
#include "tests/harness/routines.h"

namespace taper {
namespace {

class CudaLibrary : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) {
      GTEST_SKIP();
    }
  }

  /// Holds small whole numbers, so that sums of their products are exact in any order. Its storage
  /// is just large enough, and starts `skew` bytes into its allocation.
  Tensor digits(const Layout& layout, std::int64_t skew = 0) {
    const Span span = span_of(layout);
    const DType part = real_dtype(layout.dtype);
    const std::int64_t bytes = (span.end - span.begin) * element_size(layout.dtype);
    const std::shared_ptr<Storage> storage = allocate_storage(bytes + skew);
    storage->data += skew;
    storage->bytes = bytes;
    for (std::int64_t at = 0; at < bytes; at += element_size(part)) {
      store_element(part, storage->data + at, static_cast<int>(random_() % 9) - 4);
    }
    return make_tensor(layout, storage, -span.begin);
  }

  /// A copy on the GPU that is aligned as the tensor is.
  static std::shared_ptr<std::byte> uploaded(const Tensor& tensor) {
    const Storage& storage = *tensor->storage;
    const std::int64_t skew = reinterpret_cast<std::uintptr_t>(storage.data) % 16;
    const std::shared_ptr<std::byte> copy = cuda::allocate(storage.bytes + skew);
    cuda::upload(copy.get() + skew, storage.data, storage.bytes);
    return {copy, copy.get() + skew + (tensor->data() - storage.data)};
  }

  static const LibraryCall& call_of(Routine routine) {
    const llvm::ArrayRef<LibraryCall> calls = library_calls();
    return *std::ranges::find(calls, routine, &LibraryCall::routine);
  }

  static Tensor run_on_cpu(const PreparedCall& call, llvm::ArrayRef<Value> arguments,
                           const Layout& layout) {
    std::vector<std::byte*> addresses;
    for (const Value& argument : arguments) {
      if (argument.kind() == Value::Kind::Tensor) {
        addresses.push_back(tensor_of(argument).data());
      }
    }
    Tensor result = allocate_tensor(layout);
    addresses.push_back(result->data());
    call(addresses.data());
    return result;
  }

  static Tensor run_on_gpu(const PreparedCall& call, llvm::ArrayRef<Value> arguments,
                           const Layout& layout) {
    std::vector<std::shared_ptr<std::byte>> memory;
    std::vector<std::byte*> addresses;
    for (const Value& argument : arguments) {
      if (argument.kind() == Value::Kind::Tensor) {
        addresses.push_back(memory.emplace_back(uploaded(argument.to_tensor())).get());
      }
    }
    const std::int64_t bytes = layout.numel() * element_size(layout.dtype);
    addresses.push_back(memory.emplace_back(cuda::allocate(bytes)).get());
    call(addresses.data());

    Tensor result = allocate_tensor(layout);
    cuda::download(result->data(), addresses.back(), bytes);
    return result;
  }

  /// Runs it on the GPU from `threads` threads at once.
  void expect_agreement(Routine routine, const std::vector<Value>& arguments, double tolerance = 0,
                        int threads = 1) {
    const LibraryCall& call = call_of(routine);
    const Layout layout = call.results(fixed_arguments(arguments))[0].example();
    Holdings holdings;
    const Tensor want =
        run_on_cpu(prepare_library_call(call, arguments, layout, 1, holdings), arguments, layout);
    const PreparedCall prepared = cuda::prepare_library_call(call, arguments, layout, compiler_);

    std::vector<std::future<Tensor>> runs(threads);
    for (std::future<Tensor>& run : runs) {
      run = std::async(std::launch::async, [&] { return run_on_gpu(prepared, arguments, layout); });
    }
    for (std::future<Tensor>& run : runs) {
      const Tensor got = run.get();
      for (std::int64_t index = 0; index < layout.numel(); ++index) {
        const auto element = [&](const Tensor& tensor) {
          const std::byte* const address = tensor->data() + (index * element_size(layout.dtype));
          return load_element(layout.dtype, address).to_complex();
        };
        ASSERT_LE(std::abs(element(got) - element(want)), tolerance) << "element " << index;
      }
    }
  }

  Tensor floats(ShapeRef sizes) { return digits(contiguous_layout(DType::Float32, sizes)); }

  CompileGate gate_{Options()};
  cuda::Compiler compiler_{gate_};

 private:
  std::mt19937 random_;
};

TEST_F(CudaLibrary, MultipliesWithAnyStrides) {
  const std::vector<Shape> all_strides = {{150, 50, 7, 1}, {150, 50, 1, 7},   {50, 100, 7, 1},
                                          {0, 0, 7, 1},    {0, 0, 14, 2},     {150, 50, 0, 1},
                                          {150, 50, 2, 1}, {-150, -50, 7, 1}, {0, 50, -7, 1}};
  for (const DType dtype : {DType::Float32, DType::Float64, DType::Complex128}) {
    for (const Shape& strides : all_strides) {
      for (const Shape& sizes : {Shape{4, 5, 6}, Shape{1, 5, 1}, Shape{4, 1, 6}}) {
        SCOPED_TRACE(format_shape(sizes) + format_shape(strides));
        const Tensor left = digits({dtype, {2, 3, sizes[0], sizes[1]}, strides});
        const Tensor right = digits({dtype, {2, 3, sizes[1], sizes[2]}, strides});
        const Tensor bias = digits({dtype, {sizes[2]}, {strides[2]}});
        expect_agreement(Routine::Matmul, {left, right, Value()});
        expect_agreement(Routine::Matmul, {left, right, bias});
      }
    }
  }
}

TEST_F(CudaLibrary, MultipliesComplexMatricesThatAreAlignedOnlyAsTheirParts) {
  const Tensor skewed = digits({DType::Complex128, {3, 3}, {1, 4}}, 8);
  expect_agreement(Routine::Matmul, {skewed, skewed, digits({DType::Complex128, {3}, {1}}, 8)});
}

TEST_F(CudaLibrary, LeavesIntegerProductsToTheCpu) {
  const Tensor square = digits(contiguous_layout(DType::Int64, {2, 2}));
  EXPECT_FALSE(cuda::has_routine(call_of(Routine::Matmul), {square, square, Value()}));
}

TEST_F(CudaLibrary, SortsStablyWithAnyStrides) {
  // Several lines to a tile, a line to a tile, and lines of two tiles and of five.
  for (const std::int64_t length : {1, 7, 2048, 2049, 9001}) {
    for (const bool descending : {false, true}) {
      SCOPED_TRACE(length);
      expect_agreement(Routine::Argsort, {floats({3, length}), 1, descending});
      expect_agreement(Routine::Argsort,
                       {digits({DType::Int64, {length, 2}, {-1, length}}), 0, descending});
    }
  }
  expect_agreement(Routine::Argsort, {floats({700, 5}), 1, false});
}

TEST_F(CudaLibrary, ConvolvesInOneToThreeDimensions) {
  for (const std::size_t axes : {1, 2, 3}) {
    const auto sizes = [&](Shape first, const Shape& spatial) {
      first.append(spatial.begin(), spatial.begin() + axes);
      return first;
    };
    const auto list = [&](const Shape& values) {
      return Value::list(std::vector<Value>(values.begin(), values.begin() + axes));
    };
    // The last has so few outputs in a group that it makes no patches.
    for (const auto& [groups, outputs] : {std::pair(1, 5), std::pair(2, 16), std::pair(3, 6)}) {
      for (const bool transposed : {false, true}) {
        SCOPED_TRACE(testing::Message() << axes << "-d " << groups << " groups " << transposed);
        const Shape channels = transposed ? Shape{6, outputs / groups} : Shape{outputs, 6 / groups};
        expect_agreement(Routine::Convolution,
                         {floats(sizes({2, 6}, {7, 6, 5})), floats(sizes(channels, {3, 2, 4})),
                          floats({outputs}), list({2, 1, 3}), list({2, 0, 1}), list({1, 1, 2}),
                          list({1, 2, 1}), transposed, groups});
      }
    }
  }
}

TEST_F(CudaLibrary, ConvolvesWithAnyStrides) {
  const Value one = Value::list({1});
  const Value zero = Value::list({0});
  for (const Shape& strides : {Shape{16, 1, 4}, Shape{-40, 9, -2}, Shape{0, 1, 0}}) {
    for (const std::int64_t window : {1, 3}) {
      for (const auto& [transposed, groups] : {std::pair(false, 1), {false, 2}, {true, 1}}) {
        SCOPED_TRACE(format_shape(strides));
        expect_agreement(Routine::Convolution,
                         {digits({DType::Float32, {2, 4, 4}, strides}),
                          digits({DType::Float32, {4, 4 / groups, window}, strides}),
                          window == 1 ? Value() : digits({DType::Float32, {4}, {strides[2]}}), one,
                          zero, zero, one, transposed, groups});
      }
    }
  }
}

TEST_F(CudaLibrary, ConvolvesALargeInputAPartAtATime) {
  const Value one = Value::list({1});
  const Value zero = Value::list({0});
  for (const bool transposed : {false, true}) {
    expect_agreement(Routine::Convolution, {floats({3, 1, 23'000}), floats({1, 1, 256}),
                                            floats({1}), one, zero, zero, one, transposed, 1});
  }
}

TEST_F(CudaLibrary, TransformsRealAndComplexSignalsBothWays) {
  for (const DType dtype : {DType::Float32, DType::Float64, DType::Complex64, DType::Complex128}) {
    const std::int64_t part = element_size(real_dtype(dtype));
    for (const std::int64_t length : {1, 7, 12}) {
      for (const bool inverse : {false, true}) {
        SCOPED_TRACE(testing::Message() << name_of(dtype) << " " << length << " " << inverse);
        const Layout rows = contiguous_layout(dtype, {2, 3, length});
        for (const Tensor& signal :
             {digits(rows), digits(rows, part), digits({dtype, rows.sizes, {0, 1, -3}})}) {
          expect_agreement(Routine::Fft, {signal, inverse}, part == 4 ? 2e-5 : 1e-12);
        }
      }
    }
  }
}

TEST_F(CudaLibrary, RunsFromManyThreadsAtOnce) {
  const Value ones = Value::list({1, 1});
  expect_agreement(
      Routine::Convolution,
      {floats({2, 3, 6, 6}), floats({8, 3, 3, 3}), floats({8}), ones, ones, ones, ones, false, 1},
      0, 6);
  expect_agreement(Routine::Fft, {floats({4, 30}), true}, 2e-5, 6);
}

}  // namespace
}  // namespace taper
