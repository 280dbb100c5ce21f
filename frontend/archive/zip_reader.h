// Reads the members of a zip file, stored or compressed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor.h"

struct zip;

namespace taper::frontend {

/// Whatever finds the file damaged throws an input error.
class ZipReader {
 public:
  explicit ZipReader(const std::filesystem::path& path);
  /// The bytes must outlive it.
  explicit ZipReader(std::span<const std::byte> bytes);

  /// In alphabetical order.
  std::vector<std::string> names() const;
  bool contains(std::string_view name) const { return members_.contains(name); }

  std::uint64_t size_of(std::string_view name) const { return find(name).size; }
  std::string read_text(std::string_view name) const;
  /// Reads straight into the memory that tensors will use.
  std::shared_ptr<Storage> read_storage(std::string_view name) const;

 private:
  struct Member {
    std::uint64_t index;
    std::uint64_t size;
  };

  void read_directory(std::uint64_t file_size);
  const Member& find(std::string_view name) const;
  void read(std::string_view name, std::span<std::byte> target) const;

  std::unique_ptr<zip, void (*)(zip*)> file_;
  std::map<std::string, Member, std::less<>> members_;
};

/// Throws the input error for an archive that is not as it was written.
[[noreturn]] void fail_damaged(std::string_view problem);

}  // namespace taper::frontend
