// The C API, and the conveniences of the C++ one.

#include <array>
#include <sstream>

#include "taper/c.h"
#include "tests/harness/embedding.h"

namespace taper {
namespace {

struct CApi : testing::Test {
  ~CApi() override {
    std::ranges::for_each(values, taper_value_free);
    taper_function_free(function);
  }

  void compile(const char* source) {
    taper_module* module = nullptr;
    ASSERT_EQ(taper_compile(source, nullptr, &module), TAPER_OK) << taper_last_error();
    EXPECT_EQ(taper_module_function(module, nullptr, &function), TAPER_OK);
    taper_module_free(module);
  }

  taper_value* made(auto maker, auto... arguments) {
    EXPECT_EQ(maker(arguments..., &values.emplace_back()), TAPER_OK) << taper_last_error();
    return values.back();
  }

  taper_function* function = nullptr;
  std::vector<taper_value*> values;
  std::array<float, 2> data = {1, 2};
  std::int64_t size = 2;
  taper_tensor_view view{.data = data.data(), .dtype = TAPER_FLOAT32, .rank = 1, .sizes = &size};
};

TEST_F(CApi, PassesContainersBothWays) {
  compile("def f(x, options: Dict[str, List[int]]):\n    return x * options['by'][0], 'done'");
  const taper_value* const unused = made(taper_none);
  EXPECT_EQ(taper_value_kind(unused), TAPER_NONE);
  taper_value* const three = made(taper_int, 3);
  taper_value* const list = made(taper_list, &three, 1);
  taper_value* const key = made(taper_string, "by", 2);
  const std::array arguments = {made(taper_tensor, &view), made(taper_dict, &key, &list, 1)};
  taper_value* const result = made(taper_call, function, arguments.data(), 2);

  ASSERT_EQ(taper_value_to_tensor(made(taper_value_item, result, 0), &view), TAPER_OK);
  EXPECT_EQ(static_cast<float*>(view.data)[1], 6);
  std::size_t length = 0;
  const char* text = nullptr;
  ASSERT_EQ(taper_value_to_string(made(taper_value_item, result, 1), &length, &text), TAPER_OK);
  EXPECT_EQ(std::string(text, length), "done");
}

TEST_F(CApi, AFailureIsAStatusAndAReport) {
  taper_module* module = nullptr;
  EXPECT_EQ(taper_compile("def f(:", nullptr, &module), TAPER_COMPILE_ERROR);
  EXPECT_EQ(taper_load(nullptr, nullptr, &module), TAPER_INPUT_ERROR);
  EXPECT_EQ(taper_load("absent.taper", nullptr, &module), TAPER_INPUT_ERROR);
  EXPECT_THAT(taper_last_error(), HasSubstr("absent.taper"));
  EXPECT_EQ(module, nullptr);

  compile("def f(x):\n    return x.add_(1)");
  view.is_read_only = true;
  taper_value* const tensor = made(taper_tensor, &view);
  taper_value* result = nullptr;
  EXPECT_NE(taper_call(function, &tensor, 1, &result), TAPER_OK);
  EXPECT_THAT(taper_last_error(), HasSubstr("read-only"));
  EXPECT_EQ(taper_value_item(tensor, 0, &result), TAPER_INPUT_ERROR);
  EXPECT_THAT(data, ElementsAre(1, 2));
}

TEST_F(CApi, DLPackKeepsTheReadOnlyFlag) {
  view.is_read_only = true;
  DLManagedTensorVersioned* managed = nullptr;
  ASSERT_EQ(taper_tensor_to_dlpack(made(taper_tensor, &view), &managed), TAPER_OK);
  taper_tensor_view back{};
  ASSERT_EQ(taper_value_to_tensor(made(taper_tensor_from_dlpack, managed), &back), TAPER_OK);
  EXPECT_TRUE(back.is_read_only);
  EXPECT_EQ(back.data, data.data());
}

TEST(OrdinaryCpp, ConstMemoryIsReadButNeverWritten) {
  const std::array<float, 4> data = {1, 2, 3, 4};
  const Tensor x = Tensor::from_blob(data.data(), {2, 2}, DType::Float32);
  for (const char* write :
       {"x.zero_()", "x[0].mul_(2)", "torch.add(x, 1, out=x)", "x.t().copy_(x + 1)"}) {
    EXPECT_THAT(report_of([&] { function_of_x(Library(), write)(x); }), HasSubstr("read-only"));
  }
  EXPECT_THAT(floats_of(function_of_x(Library(), "x.mul_(2)")(x.clone())), ElementsAre(2, 4, 6, 8));
  EXPECT_THAT(data, ElementsAre(1, 2, 3, 4));
}

TEST(OrdinaryCpp, HandlesStartEmptyAndPrint) {
  Function add;
  EXPECT_THAT(report_of([&] { add(1); }), HasSubstr("empty"));
  add = module_of("\ndef f(a, b):\n    return a + b").function();
  Tensor sum;
  EXPECT_EQ(sum.size(-1), 0);
  sum = add.call({float_vector({1, 2}), float_vector({3})}, {}, {.seed = 1}).to_tensor();
  EXPECT_EQ((std::ostringstream() << sum).str(), "tensor([4., 5.])");
  EXPECT_THROW(sum.size(1), Error);
}

}  // namespace
}  // namespace taper
