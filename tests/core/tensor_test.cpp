#include "core/tensor.h"

#include <array>
#include <cmath>

#include <gmock/gmock.h>

#include "core/convert.h"
#include "taper/error.h"

namespace taper {
namespace {

TEST(DType, PromotesToTheSmallestThatHoldsBoth) {
  using enum DType;
  const std::vector<std::array<DType, 3>> cases = {
      {Bool, UInt8, UInt8},
      {UInt8, Int8, Int16},
      {Int64, Float16, Float16},
      {Float16, BFloat16, Float32},
      {Float32, Complex64, Complex64},
      {Float64, Complex64, Complex128},
  };
  for (const auto& [left, right, expected] : cases) {
    EXPECT_EQ(promote_types(left, right), expected);
    EXPECT_EQ(promote_types(right, left), expected);
  }
}

TEST(DType, IsFoundByNameAndByCode) {
  for (const DType dtype : all_dtypes) {
    EXPECT_EQ(find_dtype(name_of(dtype)), dtype);
    EXPECT_EQ(dtype_from_code(static_cast<int>(dtype)), dtype);
  }
  EXPECT_EQ(find_dtype("long"), DType::Int64);
  EXPECT_THROW(dtype_from_code(8), Error);
}

TEST(Convert, EveryHalfSurvivesTheTripThroughFloat) {
  for (int pattern = 0; pattern <= 0xFFFF; ++pattern) {
    const auto bits = static_cast<std::uint16_t>(pattern);
    const float half = to_float(Float16{bits});
    const float brain = to_float(BFloat16{bits});
    ASSERT_TRUE(std::isnan(half) || to_float16(half).bits == bits) << bits;
    ASSERT_TRUE(std::isnan(brain) || to_bfloat16(brain).bits == bits) << bits;
  }
}

TEST(Convert, HalvesRoundTiesToEven) {
  const std::vector<std::pair<float, float>> cases = {
      {2049, 2048},       {2051, 2052},  {65519, 65504},
      {65520, HUGE_VALF}, {0x1p-25F, 0}, {0x1.8p-24F, 0x1p-23F},
  };
  for (const auto& [value, expected] : cases) {
    EXPECT_EQ(to_float(to_float16(value)), expected) << value;
  }
  EXPECT_EQ(to_float(to_bfloat16(257)), 256);
  EXPECT_EQ(to_float(to_bfloat16(259)), 260);
  EXPECT_TRUE(std::isnan(to_float(to_float16(NAN))));
}

TEST(Convert, FloatsTruncateAndThenWrap) {
  EXPECT_EQ(convert<std::int32_t>(-2.9), -2);
  EXPECT_EQ(convert<std::uint8_t>(-1.0), 255);
  EXPECT_EQ(convert<std::int64_t>(NAN), std::numeric_limits<std::int64_t>::min());
}

TEST(Layout, ContiguousIsDenseButNotTheReverse) {
  const Layout transposed = ordered_layout(DType::Float32, {2, 1, 3}, {2, 1, 0});
  EXPECT_EQ(transposed.strides, (Shape{1, 2, 2}));
  EXPECT_TRUE(transposed.is_dense());
  EXPECT_FALSE(transposed.is_contiguous());
  EXPECT_TRUE((Layout{DType::Bool, {2, 1}, {1, 99}}.is_contiguous()));
  EXPECT_FALSE((Layout{DType::Bool, {2, 3}, {0, 1}}.is_dense()));
}

TEST(Layout, SpansReachBothWays) {
  const Span span = span_of(Layout{DType::Bool, {3, 2}, {-4, 1}});
  EXPECT_EQ(span.begin, -8);
  EXPECT_EQ(span.end, 2);
}

TEST(Layout, RefusesWhatCannotBeAddressed) {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  EXPECT_THROW(check_sizes(Shape{-1}), Error);
  EXPECT_THROW(check_sizes(Shape{huge, 0, huge}), Error);
  EXPECT_THROW(check_sizes(Shape(max_rank + 1, 1)), Error);
  EXPECT_THROW(span_of(Layout{DType::Bool, {huge}, {huge}}), Error);
}

TEST(Layout, BroadcastsFromTheRight) {
  EXPECT_EQ(broadcast_sizes(Shape{3, 1}, Shape{2, 1, 0}), (Shape{2, 3, 0}));
  EXPECT_THAT([] { broadcast_sizes(Shape{2, 3}, Shape{4, 3}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("[2, 3] and [4, 3]")));
}

TEST(Tensor, FromBlobSharesMemoryAndKeepsItsOwner) {
  auto owner = std::make_shared<std::array<float, 4>>(std::array<float, 4>{1, 2, 3, 4});
  float* const data = owner->data();
  const std::weak_ptr<void> watch = owner;
  const Tensor transposed =
      Tensor::from_blob(data, {2, 2}, DType::Float32, {.strides = {1, 2}, .owner = owner});
  owner.reset();

  ASSERT_FALSE(watch.expired());
  EXPECT_EQ(transposed.raw_data(), data);
  const Tensor copy = transposed.contiguous();
  EXPECT_THAT(std::vector(copy.data<float>(), copy.data<float>() + 4),
              testing::ElementsAre(1, 3, 2, 4));
  EXPECT_THROW(transposed.data<float>(), Error);
  EXPECT_THROW(copy.data<double>(), Error);
}

TEST(Tensor, FromBlobChecksItsArguments) {
  float element = 0;
  EXPECT_THROW(Tensor::from_blob(nullptr, {1}, DType::Float32), Error);
  EXPECT_THROW(Tensor::from_blob(&element, {1}, DType::Float32, {.strides = {-1}}), Error);
  EXPECT_THROW(Tensor::from_blob(&element, {1}, DType::Float32, {.strides = {1, 1}}), Error);
  EXPECT_EQ(Tensor::from_blob(nullptr, {0, 3}, DType::Float32).numel(), 0);
}

TEST(Tensor, APlaceholderCannotBeReadYet) {
  EXPECT_THROW(host_data(make_tensor(contiguous_layout(DType::Bool, {1}), nullptr)), NotKnownYet);
}

}  // namespace
}  // namespace taper
