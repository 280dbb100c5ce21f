// No pass changes what a random program returns, prints, raises or does to its arguments.

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "core/format.h"
#include "core/tensor.h"
#include "driver/access.h"
#include "ir/builder.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/verifier.h"
#include "taper/error.h"
#include "tests/passes/random_program.h"
#include "trace/size_history.h"

namespace taper::passes {
namespace {

Tensor square_tensor(const std::array<float, 4>& elements) {
  Tensor tensor = Tensor::empty({2, 2}, DType::Float32);
  std::ranges::copy(elements, tensor.data<float>());
  return tensor;
}

// In the second variant one tensor is both `x` and `y`.
std::vector<Value> program_arguments(bool variant) {
  const Tensor x = square_tensor({1.5F, -2, 3, -0.0F});
  const Tensor y = variant ? x : square_tensor({4, 5, -6, 7});
  return {x, y, variant ? -1 : 2, variant, Value::list({3, 1})};
}

Assumptions assumptions_for(llvm::ArrayRef<Value> arguments) {
  Signature signature;
  llvm::for_each(arguments, [&](const Value& argument) { signature.add(argument); });
  return SizeHistory().assume(signature);
}

// All that a caller can see of values: their contents, their layouts, and which share memory.
class Description {
 public:
  std::string text;

  void add(const Value& value) {
    if (is_sequence(value)) {
      text += fmt::format("#{}(", number_of(identity_of(value)));
      std::ranges::for_each(items_of(value), [&](const Value& item) { add(item); });
      text += ") ";
    } else if (value.kind() == Value::Kind::Tensor) {
      const Tensor tensor = value.to_tensor();
      text += fmt::format("#{}", number_of(identity_of(value)));
      text += fmt::format("@{}{} ", number_of(host_data(tensor)), format_shape(tensor->strides));
      for_each_element(tensor, [&](std::byte* place) { add(load_element(tensor->dtype, place)); });
    } else {
      text += repr(value) + " ";
    }
  }

 private:
  std::size_t number_of(const void* address) {
    if (!llvm::is_contained(addresses_, address)) {
      addresses_.push_back(address);
    }
    return std::ranges::find(addresses_, address) - addresses_.begin();
  }

  std::vector<const void*> addresses_;
};

class RandomProgram : public testing::TestWithParam<std::uint32_t> {
 protected:
  std::string behaviour_of(const ir::Graph& graph) {
    const ir::Function copy(original_.signature(), original_.location(), ir::clone(graph));
    const Function function = Driver::compile(module_, copy);
    Description description;
    printed_.clear();
    for (const bool variant : {false, true}) {
      const std::vector<Value> arguments = program_arguments(variant);
      Value result;
      try {
        result = function.call(arguments);
      } catch (const Error& error) {
        result = error.message();
      }
      kept_.push_back(Value::tuple({result, Value::list(arguments)}));
      description.add(kept_.back());
    }
    return description.text + printed_;
  }

  // Runs the passes in turn, and checks the graph after each.
  std::unique_ptr<ir::Graph> expect_unchanged(llvm::ArrayRef<std::string_view> names,
                                              bool is_specialized) {
    std::unique_ptr<ir::Graph> graph = ir::clone(original_.graph());
    if (is_specialized) {
      specialize_inputs(*graph, assumptions_for(program_arguments(false)));
    }
    for (const std::string_view name : names) {
      run_pass(*find_pass(name), *graph, options_);
      EXPECT_NO_THROW(ir::verify(*graph)) << "after " << name;
      EXPECT_EQ(behaviour_of(*graph), expected_) << "after " << name << ":\n" << source_;
    }
    return graph;
  }

  void expect_survives_text(const ir::Graph& graph) {
    const ir::FindOverloads overloads = ir::overloads_in(options_.environment.operators);
    const std::string text = ir::print(graph, overloads);
    const auto parsed =
        ir::parse(std::make_shared<Source>("printed.ir", text), overloads).functions;
    EXPECT_EQ(ir::print(parsed.front()->graph(), overloads), text);
    EXPECT_EQ(behaviour_of(parsed.front()->graph()), expected_) << source_;
  }

  static const Library& library() {
    static const Library shared;
    return shared;
  }

  std::string printed_;
  std::vector<Value> kept_;  // So that no address is used twice.
  const std::string source_ = random_program(GetParam());
  const Module module_ = library().compile(
      source_, {.backend = Backend::Reference,
                .threads = 1,
                .optimize = false,
                .print = [this](std::string_view line) { printed_.append(line).append("\n"); }});
  const Options options_{Driver::environment(module_)};
  const ir::Function& original_ = Driver::definition(module_);
  const std::string expected_ = behaviour_of(original_.graph());
};

TEST_P(RandomProgram, BehavesTheSameAfterEachPassAndAfterText) {
  // Alone, and then all in an order of this program's own.
  std::vector<std::string_view> names;
  for (const Pass& pass : all_passes()) {
    if (pass.name != "differentiate") {  // It is meant to add results.
      expect_unchanged({pass.name}, false);
      names.push_back(pass.name);
    }
  }
  std::ranges::shuffle(names, std::mt19937(GetParam()));
  expect_survives_text(*expect_unchanged(names, true));
  expect_survives_text(original_.graph());
}

TEST_P(RandomProgram, BehavesTheSameAfterEachPipeline) {
  for (const auto pipeline : {optimize, optimize_and_decompose}) {
    const std::unique_ptr<ir::Graph> graph = ir::clone(original_.graph());
    specialize_inputs(*graph, assumptions_for(program_arguments(false)));
    pipeline(*graph, options_);
    EXPECT_NO_THROW(ir::verify(*graph));
    EXPECT_EQ(behaviour_of(*graph), expected_) << source_;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomProgram, testing::Range(0U, 60U));

}  // namespace
}  // namespace taper::passes
