// Operators that are defined from C++, and questions about operators.

#include <stdexcept>

#include "driver/access.h"
#include "driver/inspect.h"
#include "ir/builder.h"
#include "tests/harness/embedding.h"

namespace taper {
namespace {

Tensor scale_kernel(const Tensor& x, double factor) {
  std::vector<float> elements = floats_of(x);
  for (float& element : elements) {
    element *= static_cast<float>(factor);
  }
  return float_vector(elements);
}

TensorSpec scale_meta(const Tensor& x, double /*factor*/) {
  return {DType::Float32, {x.numel()}};
}

Library library_with_scale() {
  Library library;
  library.define("demo::scale", {"x", "factor"}, scale_kernel).release();
  return library;
}

TEST(CustomOperator, IsCalledFromAScriptAndDirectly) {
  const Library library = library_with_scale();
  EXPECT_THAT(evaluate_on_x(library, "torch.ops.demo.scale(x + 1, factor=2) + 1"),
              ElementsAre(1, 7));
  EXPECT_THAT(evaluate_on_x(library, "torch.ops.demo.scale.default(x, 3.0)"), ElementsAre(-3, 6));
  EXPECT_THAT(
      floats_of(library.find_operator("demo::scale")->call({float_vector({4})}, {{"factor", 2}})),
      ElementsAre(8));
}

TEST(CustomOperator, InfersItsSchemaAndConvertsEveryType) {
  Library library;
  const auto kernel = [](const std::optional<Tensor>& t, std::int64_t i, double f, bool b,
                         const std::string& s, SymInt n, const Scalar& x, DType dtype,
                         Device device, const std::optional<std::vector<SymInt>>& sizes) {
    return std::tuple(std::vector<std::int64_t>{t.has_value(), i, b, n, sizes->at(1)}, f, s, x,
                      dtype, device);
  };
  library
      .define("demo::echo.all", {"t", "i", "f", "b", "s", "n", "x", "dtype", "device", "sizes"},
              kernel)
      .release();
  EXPECT_EQ(library.find_operator("demo::echo.all")->schema(),
            "demo::echo.all(Tensor? t, int i, float f, bool b, str s, SymInt n, Scalar x, "
            "ScalarType dtype, Device device, SymInt[]? sizes) -> "
            "(int[], float, str, Scalar, ScalarType, Device)");

  const Function echo = function_of_x(
      library,
      "str(torch.ops.demo.echo(None, 2, 0.5, True, 'a', 3, 4, x.dtype, x.device, [5, 6]))");
  EXPECT_EQ(echo(float_vector({})).to_string(),
            "([0, 2, 1, 3, 6], 0.5, 'a', 4, 6, device(type='cpu'))");
}

TEST(CustomOperator, ASchemaStringOverridesInference) {
  Library library;
  library.define("demo::scale(Tensor x, *, float by=2.) -> Tensor", scale_kernel).release();
  EXPECT_THAT(evaluate_on_x(library, "torch.ops.demo.scale(x)"), ElementsAre(-2, 4));
  EXPECT_THAT(
      report_of([&] { library.define("demo::bad(Tensor x) -> Tensor", scale_kernel).release(); }),
      HasSubstr("has the types (Tensor, float) -> Tensor, which do not fit the schema"));
}

TEST(CustomOperator, RunsExactlyWhenItsLineIsReached) {
  Library library;
  float count = 0;
  library.define("demo::next", {}, [&] { return float_vector({++count}); }).release();
  library.define("demo::bump", {"x"}, [](Tensor& x) { x.data<float>()[0] += 10; }).release();
  EXPECT_EQ(library.find_operator("demo::bump")->schema(), "demo::bump(Tensor(a0!) x) -> ()");

  const Module module = library.compile(with_imports(R"(
def f():
    torch.ops.demo.next()
    y = torch.ops.demo.next() * torch.ops.demo.next()
    before = y + 0
    torch.ops.demo.bump(y)
    return torch.cat([before, y + 0])
)"));
  EXPECT_THAT(floats_of(module.function()()), ElementsAre(6, 16));
}

TEST(CustomOperator, IsNotTrustedToLeaveItsArgumentsAlone) {
  Library library;
  library.define("demo::spoil", {"x"}, [](const Tensor& x) { return x.data<float>()[0] = 9; })
      .release();
  EXPECT_THAT(evaluate_on_x(library, "torch.cat([x * 2, x * 0 + torch.ops.demo.spoil(x), x * 2])"),
              ElementsAre(-2, 4, 9, 9, 18, 4));
}

TEST(CustomOperator, NamesAreExactlyNamespaceAndName) {
  Library library;
  for (const char* name : {"scale", "a::b::c", "::b", "a::", "a::b.", "a::b.c.d", "a.b", "a::1b"}) {
    EXPECT_THAT(report_of([&] { library.define(name, {"x", "f"}, scale_kernel).release(); }),
                HasSubstr("write namespace::name"))
        << name;
  }
  EXPECT_THAT(report_of([&] { library.define("aten::scale", {"x", "f"}, scale_kernel).release(); }),
              HasSubstr("built-in namespace"));
  EXPECT_THAT(report_of([&] { library.define("a::b", {"x"}, scale_kernel).release(); }),
              HasSubstr("has 2 parameters, but 1 names"));

  library.define("demo::scale.default", {"x", "f"}, scale_kernel).release();
  EXPECT_EQ(library.find_operator("demo::scale")->overload(), "default");
  EXPECT_EQ(library.find_operator("demo::scale.default")->name(), "demo::scale");
  EXPECT_FALSE(library.find_operator("demo::scale.other"));
}

TEST(CustomOperator, MayBeDefinedTwiceButNotDifferently) {
  Library library;
  const int first_line = __LINE__ + 1;
  Registration first = library.define("demo::scale", {"x", "factor"}, scale_kernel);
  const auto other = [](const Tensor& x, double /*factor*/) { return x; };
  const int other_line = __LINE__ + 1;
  const auto redefine = [&] { library.define("demo::scale", {"x", "factor"}, other).destroy(); };
  EXPECT_THAT(report_of(redefine), AllOf(HasSubstr("_test.cpp:" + std::to_string(first_line)),
                                         HasSubstr("_test.cpp:" + std::to_string(other_line))));

  Registration second = library.define("demo::scale", {"x", "factor"}, scale_kernel);
  first.destroy();
  const Function kept = function_of_x(library, "torch.ops.demo.scale(x, 2.0)");
  second.destroy();
  EXPECT_FALSE(library.find_operator("demo::scale"));
  EXPECT_THAT(floats_of(kept(float_vector({3}))), ElementsAre(6));
  redefine();
}

TEST(CustomOperator, HasAKernelForEachDevice) {
  Library library;
  library.define("demo::where(Tensor x) -> str").release();
  library
      .register_kernel("demo::where", Device::CUDA,
                       [](const Tensor&) { return std::string("gpu"); })
      .release();
  const Tensor on_gpu = Tensor::from_blob(nullptr, {0}, DType::Float32, {.device = Device::CUDA});
  EXPECT_THAT(
      report_of([&] { library_with_scale().find_operator("demo::scale")->call({on_gpu, 2}); }),
      HasSubstr("no kernel is registered for demo::scale on cuda"));
  EXPECT_EQ(library.find_operator("demo::where")->call({on_gpu}).to_string(), "gpu");
  EXPECT_THAT(report_of([&] { evaluate_on_x(library, "torch.ops.demo.where(x)"); }),
              AllOf(HasSubstr("<source>:3:12"),
                    HasSubstr("no kernel is registered for demo::where on cpu")));
}

TEST(CustomOperator, MayBeDefinedByADecomposition) {
  Library library = library_with_scale();
  const auto source =
      with_imports("\ndef scale(x: Tensor, factor: float) -> Tensor:\n    return x + factor");
  library.register_decomposition("demo::scale", source).release();
  EXPECT_THAT(evaluate_on_x(library, "torch.ops.demo.scale(x, 2.0)"), ElementsAre(1, 4));
}

TEST(CustomOperator, AKernelsExceptionIsAnErrorAtTheCall) {
  Library library;
  library
      .define("demo::jam", {"x"}, [](const Tensor&) -> Tensor { throw std::range_error("jammed"); })
      .release();
  EXPECT_THAT(report_of([&] { evaluate_on_x(library, "torch.ops.demo.jam(x)"); }),
              HasSubstr("<source>:3:12: error: demo::jam: its kernel threw: jammed"));
}

std::string plans_around_scale(const Library& library) {
  const Module module = library.compile(
      with_imports("\ndef f(x: Tensor):\n    return torch.ops.demo.scale(x + 1, 2.0) * 3"));
  const Environment& environment = Driver::environment(module);
  std::unique_ptr<ir::Graph> graph = ir::clone(Driver::definition(module).graph());
  passes::optimize(*graph, {environment});
  return describe_kernels(std::move(graph), {}, {float_vector({1})}, {environment},
                          KernelFormat::Kernel);
}

TEST(MetaFunction, LetsOnePlanHoldTheKernelAndItsNeighbours) {
  Library library = library_with_scale();
  EXPECT_THAT(plans_around_scale(library), testing::Not(HasSubstr("demo::scale")));
  library.register_meta("demo::scale", scale_meta).release();
  EXPECT_THAT(plans_around_scale(library), HasSubstr("demo::scale"));

  for (const Backend backend : {Backend::CPU, Backend::Reference}) {
    EXPECT_THAT(evaluate_on_x(library, "torch.ops.demo.scale(x.flip(0) + 1, 2.0) * 3", {backend}),
                ElementsAre(18, 0));
    EXPECT_THAT(evaluate_on_x(library, "torch.ops.demo.scale(x.flip(0), 2.0)", {backend}),
                ElementsAre(4, -2));
  }
  EXPECT_THAT(library.find_operator("demo::scale")->infer({float_vector({1, 2, 3}), 2.0}),
              ElementsAre(TensorSpec(DType::Float32, {3})));
}

TEST(MetaFunction, MayLeaveASizeUnknownButMayNotBeWrong) {
  Library library = library_with_scale();
  const auto run_with = [&](std::int64_t size) {
    const Registration meta = library.register_meta(
        "demo::scale", [size](const Tensor& x, double) { return TensorSpec(x.dtype(), {size}); });
    return evaluate_on_x(library, "torch.ops.demo.scale(x, 2.0) + 1");
  };
  EXPECT_THAT(run_with(TensorSpec::unknown), ElementsAre(-1, 5));
  EXPECT_THAT(report_of([&] { run_with(9); }),
              HasSubstr("returned float32 [2], but its meta function says float32 [9]"));

  library.register_meta("demo::scale", scale_kernel).release();
  EXPECT_THAT(report_of([&] { evaluate_on_x(library, "torch.ops.demo.scale(x, 2.0)"); }),
              HasSubstr("no elements"));
}

TEST(OperatorHandle, TellsWhatKindOfOperatorItIs) {
  struct Row {
    const char* name;
    bool is_built_in, is_functional, is_in_place;
  };
  Library library = library_with_scale();
  library.define("demo::bump_(Tensor(a!) x) -> Tensor(a!)").release();
  library.define("demo::log(Tensor x) -> ()").release();
  for (const Row& row : std::initializer_list<Row>{{"aten::add.Tensor", true, true, false},
                                                   {"aten::add_.Tensor", true, false, true},
                                                   {"aten::add.out", true, false, false},
                                                   {"aten::view", true, false, false},
                                                   {"aten::unbind.int", true, false, false},
                                                   {"prim::dtype", true, true, false},
                                                   {"prims::copy_", true, false, false},
                                                   {"demo::scale", false, true, false},
                                                   {"demo::bump_", false, false, false},
                                                   {"demo::log", false, false, false}}) {
    const OperatorHandle op = library.find_operator(row.name).value();
    EXPECT_EQ(std::tuple(op.is_built_in(), op.is_functional(), op.is_in_place()),
              std::tuple(row.is_built_in, row.is_functional, row.is_in_place))
        << row.name;
  }
}

TEST(OperatorHandle, PairsItsParametersWithACallsArguments) {
  const OperatorHandle add = Library().find_operator("aten::add_.Scalar").value();
  std::vector<std::string> pairs;
  for (const auto& [name, type, is_written, value] : add.pair_arguments({1}, {{"alpha", 3}})) {
    pairs.push_back(testing::PrintToString(std::tuple(name, type, is_written, value.to_int())));
  }
  EXPECT_THAT(pairs,
              ElementsAre(R"(("self", "Tensor", true, 1))", R"(("alpha", "Scalar", false, 3))"));
  EXPECT_THAT(report_of([&] { add.pair_arguments({}, {{"beta", 3}}); }), HasSubstr("'beta'"));
}

TEST(OperatorHandle, CallsAndInfersABuiltInOperator) {
  const OperatorHandle sum = Library().find_operator("aten::sum.dim_IntList").value();
  EXPECT_THAT(floats_of(sum.call({float_vector({1, 2}), 0})), ElementsAre(3));
  EXPECT_THAT(sum.infer({float_vector({1, 2}), 0, true}),
              ElementsAre(TensorSpec(DType::Float32, {1})));
}

}  // namespace
}  // namespace taper
