// Compiling and calling through the public API.

#include "tests/harness/embedding.h"

namespace taper {
namespace {

Function compile_only_function(const std::string& source, const Options& options = {}) {
  return Library().compile(with_imports(source), options).function();
}

constexpr const char* describe_source = R"(
def describe(count: int, scale: float = 0.5, *, sizes: List[float] = [1.0]) -> str:
    sizes.append(scale)
    return f"{count} {sizes}"
)";

TEST(Function, BindsDefaultsKeywordsAndConvertsNumbers) {
  const Function describe = compile_only_function(describe_source);
  EXPECT_EQ(describe(3).to_string(), "3 [1.0, 0.5]");
  EXPECT_EQ(describe(3, 2).to_string(), "3 [1.0, 2.0]");
  EXPECT_EQ(describe.call({}, {{"sizes", Value::tuple({4, 5.5})}, {"count", true}}).to_string(),
            "1 [4.0, 5.5, 0.5]");
}

TEST(Function, NamesTheParameterThatIsWrong) {
  const Function describe = compile_only_function(describe_source);
  const auto report = [&](const std::vector<Value>& arguments, const Keywords& keywords = {}) {
    return report_of([&] { describe.call(arguments, keywords); });
  };
  EXPECT_THAT(report({1.5}), HasSubstr("expects int for parameter 'count', but got float"));
  EXPECT_THAT(report({1}, {{"sizes", Value::list({"a"})}}),
              HasSubstr("expects List[float] for parameter 'sizes', but got List[str]"));
  EXPECT_THAT(report({}), HasSubstr("missing an argument for parameter 'count'"));
  EXPECT_THAT(report({1}, {{"count", 2}}), HasSubstr("two values for parameter 'count'"));
  EXPECT_THAT(report({1}, {{"size", 2}}), HasSubstr("has no parameter 'size'"));
  EXPECT_THAT(report({1, 2.0, Value::list({})}),
              HasSubstr("takes 2 positional arguments, but got 3"));
}

TEST(Function, WritesToTheCallersTensorsAndLists) {
  const Function update = compile_only_function(R"(
def update(x: Tensor, log: List[int]) -> None:
    x += 1
    log.append(len(x))
)");
  const Tensor x = float_vector({1, 2});
  const Value log = Value::list({});
  update(x, log);
  EXPECT_THAT(floats_of(x), ElementsAre(2, 3));
  EXPECT_EQ(log.to_list().at(0).to_int(), 2);
}

TEST(Module, FindsItsDefaultFunctionAndCompilesNoOther) {
  const Library library;
  const std::string others = "def first():\n    return 1\ndef broken():\n    return missing\n";
  EXPECT_EQ(library.compile(others + "def forward():\n    return 2").function()().to_int(), 2);
  EXPECT_EQ(library.compile(others).function("first")().to_int(), 1);

  EXPECT_THAT(report_of([&] { library.compile(others).function(); }),
              HasSubstr("name one of its functions: broken, first"));
  EXPECT_THAT(report_of([&] { library.compile(others).function("last"); }),
              HasSubstr("has no function 'last'; it has broken, first"));
  EXPECT_THAT(report_of([&] { library.compile(others).function("broken"); }),
              HasSubstr("<source>:4:12: error:"));
}

TEST(Module, LoadsAFileOrSaysWhyNot) {
  const Library library;
  const Function gate = library.load(TAPER_SOURCE_DIR "/examples/decomposition.py").function();
  EXPECT_THAT(floats_of(gate(float_vector({-2, 2}))), ElementsAre(0, 2));
  EXPECT_THAT(report_of([&] { library.load("absent.py"); }), HasSubstr("absent.py"));
}

TEST(Builtins, MapAnyDottedNameUntilDestroyed) {
  Library library;
  EXPECT_EQ(library.find_builtin("math.sqrt"), "aten::sqrt");
  Registration flip = library.register_builtin("my.math.flip", "aten::neg");
  const Registration relu = library.register_builtin("torch.nn.functional.relu", "aten::abs");
  const auto source = "import my.math\ndef f(x):\n    return my.math.flip(x)";

  EXPECT_EQ(library.find_builtin("my.math.flip"), "aten::neg");
  EXPECT_EQ(Library().find_builtin("my.math.flip"), std::nullopt);
  EXPECT_THAT(floats_of(library.compile(source).function()(float_vector({2}))), ElementsAre(-2));
  EXPECT_THAT(evaluate_on_x(library, "torch.nn.functional.relu(x)"), ElementsAre(1, 2));

  flip.destroy();
  EXPECT_EQ(library.find_builtin("my.math.flip"), std::nullopt);
  EXPECT_THAT(report_of([&] { library.register_builtin("a.b", "aten::nge").release(); }),
              HasSubstr("unknown operator aten::nge"));
  EXPECT_THAT(report_of([&] { library.register_builtin("a..b", "aten::neg").release(); }),
              HasSubstr("not a dotted name"));
}

}  // namespace
}  // namespace taper
