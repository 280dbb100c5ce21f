// What the API shows of an archive: its state between calls, its attributes and its extra files.

#include <array>
#include <filesystem>
#include <thread>
#include <utility>

#include <unistd.h>
#include <zip.h>

#include "core/file.h"
#include "driver/handles.h"
#include "tests/harness/embedding.h"
#include "tests/harness/gpu.h"

namespace taper {
namespace {

constexpr std::string_view counter_code = R"(
class Counter(Module):
  calls : int
  history : List[int]
  total : Tensor
  same_storage : Tensor
  step : Tensor
  def forward(self: __torch__.Counter) -> int:
    self.calls = torch.add(self.calls, 1)
    _0 = torch.append(self.history, self.calls)
    _1 = torch.add_(torch.select(self.total, 0, 0), torch.sum(self.step))
    return self.calls
  def report(self: __torch__.Counter) -> Tuple[int, float]:
    return (torch.len(self.history), float(torch.mul(self.same_storage, 2)))
)";

std::string pickled_text(const std::string& text) {
  return "X" + std::string(1, static_cast<char>(text.size())) + std::string(3, '\0') + text;
}

// A vector of the one byte in a storage.
std::string pickled_vector(const std::string& key) {
  const std::string storage = "(" + pickled_text("storage") + "ctorch\nByteStorage\n" +
                              pickled_text(key) + pickled_text("cpu") + "K\1tQ";
  return "ctorch._utils\n_rebuild_tensor\n(" + storage + "K" + '\0' + "(K\1t(K\1ttR";
}

Module load_counter(const Options& options = {}) {
  const std::vector<std::pair<std::string, std::string>> members = {
      {"m/version", "10"},
      {"m/code/__torch__.py", std::string(counter_code)},
      {"m/constants.pkl", ")."},
      {"m/data.pkl", "c__torch__\nCounter\n)\x81}(" + pickled_text("calls") + "K\5" +
                         pickled_text("history") + "]" + pickled_text("total") +
                         pickled_vector("0") + pickled_text("same_storage") + pickled_vector("0") +
                         pickled_text("step") + pickled_vector("1") + "ub."},
      {"m/data/0", "\3"},
      {"m/data/1", "\1"},
      {"m/extra/", ""},
      {"m/extra/labels.txt", "cat\ndog\n"},
      {"m/extra/tables/bytes", std::string("\0\xff", 2)},
  };
  const std::string path = testing::TempDir() + "counter" + std::to_string(getpid()) + ".pt";
  zip_t* file = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, bytes] : members) {
    zip_file_add(file, name.c_str(), zip_source_buffer(file, bytes.data(), bytes.size(), 0), 0);
  }
  zip_close(file);

  Module module = Library().load(path, options);
  std::filesystem::remove(path);
  return module;
}

std::pair<std::int64_t, double> counter_report(const Module& module) {
  const std::vector<Value> items = module.function("report")().to_tuple();
  return {items[0].to_int(), items[1].to_float()};
}

TEST(Model, KeepsWrittenAttributesBetweenCalls) {
  for (const bool optimize : {true, false}) {
    const Module module = load_counter({.optimize = optimize});
    EXPECT_THAT(counter_report(module), testing::Pair(0, 6));
    EXPECT_EQ(module.function()().to_int(), 6);
    EXPECT_EQ(module.function()().to_int(), 7);
    EXPECT_THAT(counter_report(module), testing::Pair(2, 10));
  }
}

Module load_program(const std::string& name) {
  const std::string bytes =
      read_binary_file(TAPER_SOURCE_DIR "/tests/frontend/exported/programs/" + name + ".pt2");
  return Library().load_from_memory(std::as_bytes(std::span(bytes)));
}

TEST(Model, KeepsTheBuffersOfAnExportedProgramAndWritesItsInput) {
  for (const char* name : {"counter", "core_counter"}) {
    const Function forward = load_program(name).function();
    const Tensor x = float_vector({1, 2});
    EXPECT_THAT(floats_of(forward(x)), ElementsAre(10, 20));
    EXPECT_THAT(floats_of(x), ElementsAre(-1, -2));
    EXPECT_THAT(floats_of(forward(float_vector({5, 5}))), ElementsAre(60, 70));
  }
}

TEST(Model, TakesAnExportedProgramsKeywords) {
  const Value one = float_vector({1});
  const std::vector<Value> arguments = {Value::dict({{"place", one}, {"speed", one}}),
                                        Value::tuple({one, one})};
  const Value result = load_program("nested").function().call(arguments, {{"scale", 0.5}});
  EXPECT_THAT(floats_of(result.to_dict()[0].second.to_tuple()[1]), ElementsAre(1.5));
}

TEST(Model, SaysWhatBytesAreIfTheyAreNoModel) {
  const auto load = [](std::string_view text) {
    return report_of([&] { Library().load_from_memory(std::as_bytes(std::span(text))); });
  };
  EXPECT_THAT(load(""), HasSubstr("not a zip file"));
  EXPECT_THAT(load("PK\3\4 and no more"), HasSubstr("truncated or corrupt"));
}

TEST(Model, ListsItsMethodsAndAttributes) {
  const Module counter = load_counter();
  EXPECT_THAT(counter.function_names(), ElementsAre("forward", "report"));
  EXPECT_EQ(counter.function("report").signature(), "report() -> Tuple[int, float]");
  EXPECT_THAT(counter.attribute_names(),
              ElementsAre("calls", "history", "total", "same_storage", "step"));

  const Module weights = load_program("weights");
  EXPECT_EQ(weights.function().signature(), "forward(tokens: Tensor) -> Tensor");
  EXPECT_THAT(weights.attribute_names(), testing::Contains("encoder.0.weight"));
  EXPECT_EQ(weights.extra_files().at("labels"), "cat\ndog");
  EXPECT_EQ(module_of("\ndef f(a: int, *, b: str = 'c'): return a").function().signature(),
            "f(a: int, *, b: str = 'c') -> int");
}

TEST(Model, ReadsAndSetsItsState) {
  const Module module = load_counter();
  const Function forward = module.function();
  forward();
  EXPECT_EQ(module.attribute("calls").to_int(), 6);
  module.set_attribute("calls", 40);
  EXPECT_EQ(forward().to_int(), 41);
  EXPECT_THAT(report_of([&] { module.set_attribute("calls", "many"); }), HasSubstr("expects int"));
  EXPECT_THAT(report_of([&] { module.attribute("calls.more"); }), HasSubstr("no attribute"));
}

TEST(Model, LetsEveryHandleSeeAWeightThatWasSetAndCompilesOnceForIt) {
  const Module module = load_program("weights");
  *static_cast<float*>(module.attribute("shift").to_tensor().raw_data()) = 1000;  // A copy.
  const Function forward = module.function();
  std::array<std::int64_t, 2> zeros{};
  const Tensor tokens = Tensor::from_blob(zeros.data(), {2}, DType::Int64);
  EXPECT_EQ(floats_of(forward(tokens)).front(), 4);

  std::uint64_t plans = 0;
  for (const float shift : {10.F, 20.F, 30.F}) {
    module.set_attribute("shift", float_vector({shift, 0, 0}));
    EXPECT_EQ(floats_of(forward(tokens)).front(), shift + 1);
    plans = plans == 0 ? module.stats().plans : plans;
  }
  EXPECT_EQ(module.stats().plans, plans);
}

TEST(Model, DoesNotCountItsWeightsAgainstThePlanCache) {
  const Module module = load_program("weights");
  module.set_attribute("encoder.0.weight", counting_tensor({5'000'000, 2}));
  std::array<std::int64_t, 2> zeros{};
  for (int call = 0; call < 6; ++call) {
    module.function()(
        Tensor::from_blob(zeros.data(), {2}, call % 2 == 0 ? DType::Int64 : DType::Int32));
  }
  EXPECT_EQ(module.stats().evictions, 0);
}

TEST(Model, KeepsItsExtraFiles) {
  EXPECT_THAT(load_counter().extra_files(),
              ElementsAre(testing::Pair("labels.txt", "cat\ndog\n"),
                          testing::Pair("tables/bytes", std::string("\0\xff", 2))));
  EXPECT_THAT(Library().compile("").extra_files(), testing::IsEmpty());
}

TEST(Model, PreparesWithoutTouchingItsState) {
  const Module module = load_counter();
  module.function().prepare();
  module.function("report").prepare();
  const std::uint64_t plans = module.stats().plans;

  EXPECT_THAT(counter_report(module), testing::Pair(0, 6));
  EXPECT_EQ(module.function().call({}, {}, {.allow_compile = false}).to_int(), 6);
  EXPECT_THAT(counter_report(module), testing::Pair(1, 8));
  EXPECT_EQ(module.stats().plans, plans);
}

TEST(Model, StopsWaitingForItsTurnAtTheDeadline) {
  const Module module = load_counter();
  impl_of(module).turns.take({}, [&] {
    std::jthread([forward = module.function()] {
      const auto soon = std::chrono::steady_clock::now() + std::chrono::milliseconds(5);
      EXPECT_THAT(report_of([&] { forward.call({}, {}, {.deadline = soon}); }),
                  HasSubstr("another call held the module's state"));
    }).join();
  });
}

TEST(Model, OrdersCallsToStateOnDifferentStreams) {
  if (!has_gpu()) {
    GTEST_SKIP();
  }
  const Module module = load_counter({.backend = Backend::CUDA});
  module.function().call({}, {}, {.stream = new_stream()});
  const Value report = module.function("report").call({}, {}, {.stream = new_stream()});
  EXPECT_EQ(report.to_tuple()[1].to_float(), 8);
}

TEST(Model, LetsCallsToStateTakeTurns) {
  const Module module = load_counter();
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([forward = module.function()] {
        for (int call = 0; call < 30; ++call) {
          forward();
        }
      });
    }
  }
  EXPECT_THAT(counter_report(module), testing::Pair(120, 246));
}

}  // namespace
}  // namespace taper
