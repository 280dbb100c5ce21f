// Recording, saving, loading and applying operator profiles from C++.

#include <sstream>

#include "tests/harness/embedding.h"

namespace taper {
namespace {

constexpr const char* first_profile = R"(torch_version: '2.14'
operators:
  demo.first.default:
    - args_profile:
        - rank: 1
          dtype: 7
          device: cpu
          layout: 7
      out_profile:
        rank: 1
        dtype: 7
        device: cpu
        layout: 7
)";

Library library_with_first() {
  Library library;
  const auto first = [](const Tensor& x, std::int64_t count) {
    return float_vector(std::vector(count, floats_of(x).at(0)));
  };
  library.define("demo::first", {"x", "count"}, first).release();
  return library;
}

Profiles profiles_from(const std::string& text) {
  std::istringstream stream(text);
  return Profiles::load(stream);
}

std::string text_of_profiles(const Profiles& profiles, std::string_view version = "2.14") {
  std::ostringstream stream;
  profiles.save(stream, version);
  return stream.str();
}

std::string first_profile_with(const std::string& from, const std::string& to) {
  std::string text = first_profile;
  return text.replace(text.find(from), from.size(), to);
}

TEST(Profiles, RecordEachKindOfCallOnceAndOnlyItsTensors) {
  const Profiles profiles;
  evaluate_on_x(library_with_first(), "torch.ops.demo.first(x, 1) + torch.ops.demo.first(x, 2)",
                {.record_profiles = profiles});
  EXPECT_EQ(text_of_profiles(profiles), first_profile);
}

TEST(Profiles, RoundTripThroughAStreamAndAFileUnderAnyVersion) {
  const std::string path = testing::TempDir() + "taper_profiles_round_trip.yaml";
  profiles_from(first_profile).save(path, "2.10");
  EXPECT_EQ(text_of_profiles(Profiles::load(path), "2.10"), first_profile_with("2.14", "2.10"));
  std::filesystem::remove(path);

  EXPECT_EQ(text_of_profiles(profiles_from(text_of_profiles(Profiles()))),
            text_of_profiles(Profiles()));
}

TEST(Profiles, AreReadInAnySpellingOfYaml) {
  std::string with_carriage_returns = first_profile;
  std::ranges::replace(with_carriage_returns, '\n', '\r');
  const std::vector<std::string> spellings = {
      with_carriage_returns,
      R"({operators: {demo.first.default: [{args_profile: [&t {device: "cpu", rank: 1, dtype: 7,
          layout: 7}], out_profile: *t}]}, torch_version: 2.14})",
      R"(%YAML 1.1
---
plain: &plain {device: !!str cpu, layout: 0x7, rank: 5}
torch_version: "2.14"  # A comment.
operators:
  ? demo.first.default
  : - args_profile: [{<<: *plain, rank: 1, dtype: 7}, ~]
      out_profile: {<<: [{rank: +1}, *plain], 'dtype': 7}
...)",
      "\xEF\xBB\xBF" + first_profile_with("\n", "\r\n"),
  };
  for (const std::string& text : spellings) {
    EXPECT_EQ(text_of_profiles(profiles_from(text)), first_profile) << text;
  }
}

TEST(Profiles, OverrideAMetaFunctionUntilDestroyed) {
  Library library = library_with_first();
  const auto meta = [](const Tensor&, std::int64_t count) {
    return TensorSpec(DType::Float32, {count});
  };
  library.register_meta("demo::first", meta).release();
  const auto infer = [&](const Tensor& x) {
    return library.find_operator("demo::first")->infer({x, 5});
  };
  const Tensor matrix = Tensor::empty({2, 2}, DType::Int64);

  Registration applied = library.register_profiles(profiles_from(first_profile));
  EXPECT_THAT(infer(float_vector({1})),
              ElementsAre(TensorSpec(DType::Float32, {TensorSpec::unknown})));
  EXPECT_THAT(report_of([&] { infer(matrix); }),
              HasSubstr("demo::first: missing profile for a call on (2-d int64 cpu); these were "
                        "recorded:\n  (1-d float32 cpu) -> (1-d float32 cpu)"));
  applied.destroy();
  EXPECT_THAT(infer(matrix), ElementsAre(TensorSpec(DType::Float32, {5})));
}

TEST(Profiles, HoldRunningCallsToWhatWasRecorded) {
  Library library = library_with_first();
  library.register_profiles(profiles_from(first_profile)).release();
  EXPECT_THAT(evaluate_on_x(library, "torch.ops.demo.first(x, 3)"), ElementsAre(-1, -1, -1));
  EXPECT_THAT(report_of([&] { evaluate_on_x(library, "torch.ops.demo.first(x[None], 3)"); }),
              HasSubstr("missing profile for a call on (2-d float32 cpu)"));

  library
      .register_profiles(
          profiles_from(first_profile_with("\n        rank: 1", "\n        rank: 2")))
      .release();
  EXPECT_THAT(report_of([&] { evaluate_on_x(library, "torch.ops.demo.first(x, 3)"); }),
              HasSubstr("returned (1-d float32 cpu), but its profile says (2-d float32 cpu)"));
}

TEST(Profiles, SayWhatIsWrongWithAFile) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {first_profile_with("dtype: 7", "dtype: 99"), "<stream>:6: unknown dtype number '99'"},
      {first_profile_with("rank: 1", "rank: -1"), "<stream>:5: expected a rank from 0 to 128"},
      {first_profile_with("layout: 7", "layout: [7"), "malformed YAML"},
      {first_profile_with("out_profile", "result"),
       "expected a mapping with the key 'out_profile'"},
      {first_profile_with("demo.first.default", "first"), "expected namespace.name.overload"},
      {"torch_version: '2.14'\noperators: {a.b.c: 3}", "<stream>:2: expected a list of profiles"},
      {first_profile_with("dtype: 7", "rank: 2"), "<stream>:6: the key 'rank' is given twice"},
      {first_profile_with("          dtype", "\tdtype"), "the file has tabs"},
      {first_profile_with(": '2.14'", ":\u00A0'2.14'"), "the file has no-break spaces"},
      {"", "expected a mapping with the key 'torch_version'"},
      {std::string(100'000, '['), "malformed YAML: it nests too deeply"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(report_of([&] { profiles_from(text); }), HasSubstr(message));
  }
}

}  // namespace
}  // namespace taper
