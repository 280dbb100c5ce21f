#include "core/file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <limits>
#include <memory>
#include <random>

#include <unistd.h>

#include "core/error.h"

namespace taper {
namespace {

namespace fs = std::filesystem;

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void fail_to(std::string_view verb, const fs::path& path, int code = errno) {
  fail(ErrorKind::Input, "cannot {} '{}': {}", verb, path.string(),
       std::generic_category().message(code));
}

// Stops soon after `limit`, since a pipe or a device may never end.
std::string read_stream(std::FILE* stream, const fs::path& path, std::size_t limit) {
  std::string bytes;
  std::error_code is_unknown;
  if (const std::uintmax_t size = fs::file_size(path, is_unknown); !is_unknown && size <= limit) {
    bytes.reserve(size);
  }
  std::array<char, 16384> piece{};
  while (bytes.size() <= limit && std::feof(stream) == 0) {
    bytes.append(piece.data(), std::fread(piece.data(), 1, piece.size(), stream));
    if (std::ferror(stream) != 0) {
      fail_to("read", path);
    }
  }
  return bytes;
}

std::string read_path(const fs::path& path, std::size_t limit) {
  const OpenFile file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) {
    fail_to("read", path);
  }
  return read_stream(file.get(), path, limit);
}

bool write_all(std::FILE* stream, std::span<const std::string_view> contents) {
  const auto write = [&](std::string_view piece) {
    return piece.empty() || std::fwrite(piece.data(), piece.size(), 1, stream) == 1;
  };
  return stream != nullptr && std::ranges::all_of(contents, write) && std::fflush(stream) == 0;
}

// The file that a chain of links ends at. Empty if that is no ordinary file, or is known only by a
// descriptor, as `/dev/stdout` is: renaming a draft to one of those would destroy it.
fs::path replaceable_target(fs::path path) {
  constexpr int max_links = 40;
  std::error_code ignored;
  for (int count = 0; count < max_links && fs::is_symlink(path, ignored); ++count) {
    const fs::path folder = fs::canonical(fs::absolute(path, ignored).parent_path(), ignored);
    if (folder.string().starts_with("/proc/")) {
      return {};
    }
    path = folder / fs::read_symlink(path, ignored);
  }
  const fs::file_status status = fs::symlink_status(path, ignored);
  return !exists(status) || is_regular_file(status) ? path : fs::path();
}

}  // namespace

void check_text_size(std::size_t size, std::string_view name) {
  if (size > max_text_size) {
    fail(ErrorKind::Input, "{} is larger than the limit of {} MiB", name, max_text_size >> 20);
  }
}

std::string read_file(const fs::path& path) {
  std::string text = read_path(path, max_text_size);
  check_text_size(text.size(), path.string());
  return text;
}

std::string read_standard_input() {
  std::string text = read_stream(stdin, "/dev/stdin", max_text_size);
  check_text_size(text.size(), "the standard input");
  return text;
}

std::string read_binary_file(const fs::path& path) {
  return read_path(path, std::numeric_limits<std::size_t>::max());
}

void write_file(const fs::path& path, std::string_view contents) {
  write_pieces(path, {&contents, 1});
}

void write_pieces(const fs::path& path, std::span<const std::string_view> contents) {
  const fs::path target = replaceable_target(path);
  if (target.empty()) {
    if (!write_all(OpenFile(std::fopen(path.c_str(), "abe"), std::fclose).get(), contents)) {
      fail_to("write", path);
    }
    return;
  }

  std::error_code ignored;
  const fs::file_status old = fs::status(target, ignored);
  if (exists(old) && access(target.c_str(), W_OK) != 0) {
    fail_to("write", path);
  }
  const fs::path draft =
      target.parent_path() / fmt::format(".taper-{:08x}.part", std::random_device()());
  const OpenFile file(std::fopen(draft.c_str(), "wbxe"), std::fclose);
  if (!file) {
    fail_to("write", path);
  }
  if (exists(old)) {
    fs::permissions(draft, old.permissions(), ignored);
  }
  if (!write_all(file.get(), contents) || fsync(fileno(file.get())) != 0 ||
      std::rename(draft.c_str(), target.c_str()) != 0) {
    const int code = errno;
    fs::remove(draft, ignored);
    fail_to("write", path, code);
  }
}

}  // namespace taper
