// A damaged bundle is refused, and never run.

#include "runtime/bundle/file.h"

#include "core/file.h"
#include "tests/harness/embedding.h"
#include "tests/harness/scratch.h"

namespace taper {
namespace {

struct BundleFile : testing::Test {
  BundleFile() {
    const Function f = module_of("\ndef f(x):\n    return x * torch.tensor([2.0, 3.0])").function();
    write_bundle(path, {{f, {}, [](auto) { return std::vector<Value>{float_vector({1, 1})}; }}});
  }

  static std::string outcome(const std::string& contents) {
    return report_of([&] {
      const Module module = Library().load_from_memory(std::as_bytes(std::span(contents)));
      EXPECT_THAT(floats_of(module.function()(float_vector({1, 2}))), ElementsAre(2, 6));
    });
  }

  Scratch scratch;
  std::filesystem::path path = scratch.folder / "f.taper";
};

TEST_F(BundleFile, AChangedByteIsRefusedOrUnread) {
  const std::string whole = read_file(path);
  int refusals = 0;
  for (std::size_t position = 16; position < whole.size(); position += position < 48 ? 1 : 61) {
    std::string damaged = whole;
    damaged[position] ^= 0x10;
    const std::string report = outcome(damaged);
    EXPECT_THAT(report, testing::AnyOf(HasSubstr("damaged"), HasSubstr("nothing was thrown")));
    refusals += report.find("damaged") != std::string::npos ? 1 : 0;
  }
  EXPECT_GT(refusals, 50);
}

TEST_F(BundleFile, ACutOneOrANewerOneIsRefused) {
  std::string whole = read_file(path);
  for (const std::size_t size : {std::size_t{20}, whole.size() / 2, whole.size() - 1}) {
    EXPECT_THAT(outcome(whole.substr(0, size)), HasSubstr("damaged"));
  }
  whole[13] = '2';
  EXPECT_THAT(outcome(whole), HasSubstr("newer"));
}

TEST_F(BundleFile, NamesTheProcessorThatItNeeds) {
  EXPECT_THAT(report_of([&] { Library().load(path, {.max_vector_bits = 128}); }),
              HasSubstr("AVX2"));
}

}  // namespace
}  // namespace taper
