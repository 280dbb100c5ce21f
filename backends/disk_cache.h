// Compiled code on disk, for later processes of the same user and the same build of Taper.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace taper {

/// Safe to use from many threads and processes. An entry that is damaged, or cannot be written, is
/// only a miss.
class DiskCache {
 public:
  /// Makes a folder in `parent` that only this user can enter. Throws if that is not possible.
  DiskCache(const std::filesystem::path& parent, std::size_t max_bytes);

  std::optional<std::string> find(std::string_view key) const;
  void insert(std::string_view key, std::string_view code);

 private:
  std::string path_of(const std::string& whole_key) const;

  std::filesystem::path folder_;
  std::string build_;
  std::size_t max_bytes_;
  std::atomic<std::int64_t> room_ = 0;  // For what is written before old entries are next removed.
};

}  // namespace taper
