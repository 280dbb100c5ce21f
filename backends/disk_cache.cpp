#include "backends/disk_cache.h"

#include <cerrno>
#include <fstream>
#include <system_error>

#include <dlfcn.h>
#include <link.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"

namespace taper {
namespace {

// Any new build of the file that holds this code gives another.
std::string build_identity() {
  Dl_info unused{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&build_identity), &unused, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  struct stat status{};
  if (object == nullptr ||
      stat(*object->l_name != '\0' ? object->l_name : "/proc/self/exe", &status) != 0) {
    fail(ErrorKind::Unsupported, "cannot keep a cache, since Taper's own file is gone");
  }
  return fmt::format("Taper cache 1 {} {} {}\n", status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

std::string digest_of(llvm::StringRef text) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

DiskCache::DiskCache(const std::filesystem::path& parent, std::size_t max_bytes)
    : folder_(std::filesystem::absolute(parent) / fmt::format("taper-{}", geteuid())),
      build_(build_identity()),
      max_bytes_(max_bytes) {
  std::error_code shown_below;
  std::filesystem::create_directories(parent, shown_below);
  struct stat status{};
  if ((mkdir(folder_.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      lstat(folder_.c_str(), &status) != 0) {
    fail(ErrorKind::Input, "cannot make the cache '{}': {}", folder_.string(),
         std::generic_category().message(errno));
  }
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    fail(ErrorKind::Input,
         "the cache '{}' holds machine code, so it must be a folder that only you can enter",
         folder_.string());
  }
}

// LLVM prunes only the files whose names start so.
std::string DiskCache::path_of(const std::string& whole_key) const {
  return folder_ / ("llvmcache-" + digest_of(whole_key));
}

// An entry is its key, the code, and the digest of both.
std::optional<std::string> DiskCache::find(std::string_view key) const {
  constexpr std::size_t digest_size = 32;
  const std::string whole_key = build_ + std::string(key);
  const auto file = llvm::MemoryBuffer::getFile(
      path_of(whole_key), /*IsText=*/false, /*RequiresNullTerminator=*/false, /*IsVolatile=*/true);
  if (!file || (*file)->getBufferSize() < digest_size) {
    return std::nullopt;
  }
  llvm::StringRef entry = (*file)->getBuffer().drop_back(digest_size);
  const bool is_sound =
      (*file)->getBuffer().ends_with(digest_of(entry)) && entry.consume_front(whole_key);
  return is_sound ? std::optional(entry.str()) : std::nullopt;
}

void DiskCache::insert(std::string_view key, std::string_view code) {
  const std::string whole_key = build_ + std::string(key);
  std::string entry = whole_key + std::string(code);
  entry += digest_of(entry);
  std::error_code ignored;
  const std::string path = path_of(whole_key);
  const std::string draft = fmt::format("{}-{}", path, gettid());
  std::ofstream(draft, std::ios::binary) << entry;
  std::filesystem::rename(draft, path, ignored);

  const std::size_t spare = max_bytes_ / 8;
  if (room_.fetch_sub(std::ssize(entry)) < std::ssize(entry)) {
    room_ = static_cast<std::int64_t>(spare);
    llvm::pruneCache(folder_.string(),
                     {.Interval = std::chrono::seconds(0),
                      .Expiration = std::chrono::seconds(0),
                      .MaxSizeBytes = std::max<std::size_t>(max_bytes_ - spare, 1)});
  }
}

}  // namespace taper
