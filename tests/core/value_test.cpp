#include "core/value.h"

#include <cmath>

#include <gmock/gmock.h>

#include "core/dict.h"
#include "core/error.h"
#include "core/format.h"
#include "core/tensor.h"

namespace taper {
namespace {

/// The numbers repeat to fill the tensor.
Tensor filled_with(const std::vector<Value>& numbers, const std::vector<std::int64_t>& sizes,
                   DType dtype) {
  Tensor tensor = Tensor::empty(sizes, dtype);
  std::size_t next = 0;
  for_each_element(tensor, [&](std::byte* address) {
    store_element(dtype, address, numbers[next++ % numbers.size()]);
  });
  return tensor;
}

TEST(Value, NumbersWidenButNeverNarrow) {
  EXPECT_EQ(Value(true).to_int(), 1);
  EXPECT_EQ(Value(3).to_complex(), 3.0);
  EXPECT_THAT([] { Value(1.5).to_int(); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("expected int, but got float")));
}

TEST(Dict, KeepsTheOrderOfFirstInsertion) {
  const Value dict = Value::dict({{"b", 1}, {"a", 2}, {"c", 3}, {"b", 4}});
  EXPECT_TRUE(dict_of(dict).erase("a"));
  EXPECT_FALSE(dict_of(dict).erase("a"));
  dict_of(dict).set("a", 5);
  EXPECT_EQ(repr(dict), "{'b': 4, 'c': 3, 'a': 5}");
}

TEST(Dict, EqualNumbersAreOneKey) {
  const Value dict = Value::dict({{0, "int"}, {-0.0, "float"}, {Value::tuple({1, "a"}), "tuple"}});
  EXPECT_EQ(dict_of(dict).size(), 2);
  EXPECT_NE(dict_of(dict).find(Value::tuple({1.0, "a"})), nullptr);
}

TEST(Format, ValuesReadAsInPython) {
  const std::vector<std::pair<Value, std::string>> cases = {
      {-0.0, "-0.0"},
      {1e15, "1000000000000000.0"},
      {1e16, "1e+16"},
      {0.0001, "0.0001"},
      {-std::nan(""), "nan"},
      {std::complex(1.0, -0.5), "(1-0.5j)"},
      {std::complex(-0.0, 2.0), "(-0+2j)"},
      {"a'\"\\\x01", R"('a\'"\\\x01')"},
      {Device::CPU, "device(type='cpu')"},
      {Value::tuple({Value::list({})}), "([],)"},
  };
  for (const auto& [value, expected] : cases) {
    EXPECT_EQ(repr(value), expected);
  }
}

TEST(Format, TensorsReadAsInPyTorch) {
  using enum DType;
  const std::vector<std::pair<Tensor, std::string>> cases = {
      {filled_with({1.5}, {}, Float64), "tensor(1.5000, dtype=torch.float64)"},
      {filled_with({1, -20, std::nan("")}, {3}, Float32), "tensor([  1., -20.,  nan])"},
      {filled_with({0.001, 10}, {2}, Float32), "tensor([1.0000e-03, 1.0000e+01])"},
      {filled_with({true, false}, {2}, Bool), "tensor([ True, False])"},
      {filled_with({std::complex(1.0, -0.5)}, {1}, Complex64), "tensor([1.-0.5000j])"},
      {filled_with({}, {0, 2}, Int64), "tensor([], size=(0, 2), dtype=torch.int64)"},
      {filled_with({1, 2}, {2, 1, 1}, Int64), "tensor([[[1]],\n\n        [[2]]])"},
      {filled_with({1, 2}, {2000}, Int64), "tensor([1, 2, 1,  ..., 2, 1, 2])"},
      {filled_with({0.5}, {10}, Float16),
       "tensor([0.5000, 0.5000, 0.5000, 0.5000, 0.5000, 0.5000, 0.5000, 0.5000, 0.5000,\n"
       "        0.5000], dtype=torch.float16)"},
  };
  for (const auto& [tensor, expected] : cases) {
    EXPECT_EQ(format_tensor(tensor), expected);
  }
}

TEST(Error, PointsAtTheUsersLineAndThenIntoTheDecomposition) {
  const auto user = std::make_shared<Source>("model.py", "pass\né = x.var()\n");
  const auto library = std::make_shared<Source>("var.py", "raise\n", Source::Origin::BuiltIn);
  const Error inner =
      unwound_through(Error(ErrorKind::Runtime, "bad dim"), Location{library, 0, 5});
  const Error error = unwound_through(inner, {user, 10, 17}, "aten::var");

  EXPECT_EQ(error.kind(), ErrorKind::Runtime);
  EXPECT_EQ(error.line(), 2);
  EXPECT_STREQ(error.what(),
               "model.py:2:5: error: aten::var: bad dim\n"
               "é = x.var()\n"
               "    ^~~~~~~\n"
               "var.py:1:1: note: in its decomposition");
}

}  // namespace
}  // namespace taper
