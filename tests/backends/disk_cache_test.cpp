#include "backends/disk_cache.h"

#include <fstream>

#include "tests/harness/embedding.h"
#include "tests/harness/scratch.h"

namespace taper {
namespace {

struct DiskCacheTest : testing::Test {
  std::vector<std::filesystem::path> entries() const {
    std::vector<std::filesystem::path> paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.folder)) {
      if (entry.is_regular_file() && entry.file_size() > 0) {
        paths.push_back(entry);
      }
    }
    return paths;
  }

  std::uint64_t compiles_in_a_new_library() const {
    const Module module = Library().compile("def f(x):\n    return (x * x).sum() + x",
                                            {.cache_directory = scratch.folder});
    EXPECT_THAT(floats_of(module.function()(float_vector({1, 2}))), ElementsAre(6, 7));
    return module.stats().compiles;
  }

  Scratch scratch;
};

TEST_F(DiskCacheTest, AWarmOneCompilesNothingAndADamagedEntryIsAMiss) {
  const std::uint64_t cold = compiles_in_a_new_library();
  EXPECT_GT(cold, 0);
  EXPECT_EQ(compiles_in_a_new_library(), 0);
  for (const std::filesystem::path& entry : entries()) {
    std::fstream file(entry, std::ios::in | std::ios::out | std::ios::binary);
    file.seekp(-60, std::ios::end) << "damage";
  }
  EXPECT_EQ(compiles_in_a_new_library(), cold);
  EXPECT_EQ(compiles_in_a_new_library(), 0);
}

TEST_F(DiskCacheTest, StaysWithinItsBound) {
  DiskCache cache(scratch.folder, 64 << 10);
  for (int index = 0; index < 200; ++index) {
    cache.insert(std::to_string(index), std::string(1000, 'x'));
  }
  std::uintmax_t bytes = 0;
  for (const std::filesystem::path& entry : entries()) {
    bytes += file_size(entry);
  }
  EXPECT_THAT(bytes, AllOf(testing::Gt(32 << 10), testing::Le(66 << 10)));
}

TEST_F(DiskCacheTest, RefusesAFolderThatOthersCanWrite) {
  compiles_in_a_new_library();
  permissions(entries().at(0).parent_path(), std::filesystem::perms::all);
  EXPECT_THAT(report_of([&] { compiles_in_a_new_library(); }), HasSubstr("only you can enter"));
}

TEST(KernelSharing, ModulesOfOneLibraryCompileAKernelOnce) {
  const Library library;
  const auto compiles = [&] {
    const Module module = library.compile("def f(x):\n    return x.exp() * x");
    module.function()(float_vector({1, 2}));
    return module.stats().compiles;
  };
  EXPECT_EQ(compiles(), 1);
  EXPECT_EQ(compiles(), 0);
}

}  // namespace
}  // namespace taper
