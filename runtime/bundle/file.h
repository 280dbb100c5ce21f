// A bundle's file. Its frame is the same in every release:
//
//   `Taper bundle 1`, a line break and a zero, the directory's start, size and hash as three 64-bit
//   numbers, then blobs at multiples of 64 bytes, and last the directory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/tensor.h"

namespace taper::bundle {

/// Raise it with any change to what `graphs.cpp` or `plans.cpp` transfer, or to what that means.
/// `tests/runtime/bundle/released.test` then runs its bundle from the IR text.
inline constexpr std::uint32_t current_plan_format = 1;

struct Blob {
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  std::vector<std::uint64_t> hashes{};  ///< XXH3, of each mebibyte.
};

/// Each number is that of a blob.
struct Directory {
  std::uint32_t plan_format = current_plan_format;
  std::vector<Blob> blobs{};
  /// The IR text of each. The first is the default.
  std::vector<std::pair<std::string, std::uint32_t>> functions{};
  /// The programs, plans and code for each width of vector, narrowest first.
  std::vector<std::pair<std::int32_t, std::uint32_t>> variants{};
  std::map<std::string, std::string> extra_files{};
};

/// Whether the name or the first bytes say so.
bool is_bundle(const std::filesystem::path& path);
bool is_bundle(std::span<const std::byte> bytes);

/// Each function throws an input error that names the file if that is damaged.
class File {
 public:
  /// It maps the file. Processes share its pages until they write to them.
  explicit File(const std::filesystem::path& path);
  explicit File(std::span<const std::byte> bytes);

  bool has_current_plans() const { return directory.plan_format == current_plan_format; }

  std::string_view text(std::uint32_t blob) const;
  /// The same one each time. Nothing may read it before `check_storages`.
  std::shared_ptr<Storage> storage(std::uint32_t blob);
  void check_storages(int threads) const;

  std::string name;
  Directory directory;

 private:
  void read_directory();
  std::span<std::byte> bytes_of(std::uint32_t blob) const;
  void check(std::uint32_t blob, std::size_t chunk) const;
  [[noreturn]] void fail_damaged() const;

  std::shared_ptr<Storage> whole_;
  std::map<std::uint32_t, std::shared_ptr<Storage>> storages_;
};

class FileWriter {
 public:
  /// Each gives a blob's number. A storage is written once, as it is when `write` is called.
  std::uint32_t add(const std::shared_ptr<Storage>& storage);
  std::uint32_t add(std::string text);

  /// Whole or not at all.
  void write(const std::filesystem::path& path);

  Directory directory;

 private:
  std::vector<std::shared_ptr<Storage>> contents_;
  std::map<const Storage*, std::uint32_t> numbers_;
};

}  // namespace taper::bundle
