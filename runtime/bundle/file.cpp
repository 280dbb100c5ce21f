#include "runtime/bundle/file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>

#include <fcntl.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/xxhash.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/error.h"
#include "core/file.h"
#include "core/thread_pool.h"
#include "runtime/bundle/stream.h"

namespace taper::bundle {

void transfer(Stream& stream, Blob& blob) {
  stream(blob.start, blob.bytes, blob.hashes);
}

namespace {

constexpr std::string_view bundle_heading = "Taper bundle ";
constexpr std::size_t blob_alignment = 64;
constexpr std::size_t hashed_chunk = 1 << 20;

struct Header {
  std::array<char, 16> heading = std::to_array("Taper bundle 1\n");
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  std::uint64_t hash = 0;
};

void transfer_directory(Stream& stream, Directory& directory) {
  stream(directory.plan_format, directory.blobs, directory.functions, directory.variants,
         directory.extra_files);
}

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::uint64_t hash_of_chunk(std::string_view text, std::size_t chunk) {
  // LLVM's gives the same, but uses no vectors on x86.
  text = text.substr(chunk * hashed_chunk, hashed_chunk);
  return XXH3_64bits(text.data(), text.size());
}

}  // namespace

bool is_bundle(std::span<const std::byte> bytes) {
  return as_text(bytes).starts_with(bundle_heading);
}

// Looking into a pipe would use up its first bytes.
bool is_bundle(const std::filesystem::path& path) {
  std::string start(bundle_heading.size(), '\0');
  if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) {
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  }
  return start == bundle_heading || path.extension() == ".taper";
}

File::File(const std::filesystem::path& path) : name(path.string()) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const auto close_it = llvm::make_scope_exit([&] { close(descriptor); });
  struct stat status{};
  void* memory = MAP_FAILED;
  if (descriptor >= 0 && fstat(descriptor, &status) == 0) {
    memory = mmap(nullptr, status.st_size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                  descriptor, 0);
  }
  if (memory == MAP_FAILED) {
    fail(ErrorKind::Input, "cannot read '{}': {}", name, std::generic_category().message(errno));
  }
  const std::shared_ptr<void> mapping(
      memory, [size = status.st_size + 1](void* start) { munmap(start, size); });
  whole_ = std::make_shared<Storage>(
      Storage{static_cast<std::byte*>(memory), status.st_size, Device::CPU, mapping});
  read_directory();
}

File::File(std::span<const std::byte> bytes)
    : name("<memory>"), whole_(allocate_storage(std::ssize(bytes))) {
  std::ranges::copy(bytes, whole_->data);
  read_directory();
}

void File::fail_damaged() const {
  fail(ErrorKind::Input, "cannot load '{}': the bundle is damaged, or cut short", name);
}

void File::read_directory() {
  const std::string_view all = as_text({whole_->data, static_cast<std::size_t>(whole_->bytes)});
  if (!all.starts_with(bundle_heading)) {
    fail(ErrorKind::Input,
         "cannot load '{}': it is no bundle; 'taper-opt --emit bundle' writes one", name);
  }
  Header header;
  if (all.size() < sizeof header) {
    fail_damaged();
  }
  std::memcpy(&header, all.data(), sizeof header);
  if (header.heading != Header().heading) {
    fail(ErrorKind::Unsupported,
         "cannot load '{}': the bundle has a newer format than version 1, which this release reads",
         name);
  }
  if (header.start > all.size() || header.bytes != all.size() - header.start ||
      llvm::xxh3_64bits(all.substr(header.start)) != header.hash) {
    fail_damaged();
  }
  Stream stream(all.substr(header.start), *this);
  transfer_directory(stream, directory);
}

std::span<std::byte> File::bytes_of(std::uint32_t blob) const {
  if (blob >= directory.blobs.size()) {
    fail_damaged();
  }
  return {whole_->data + directory.blobs[blob].start, directory.blobs[blob].bytes};
}

void File::check(std::uint32_t blob, std::size_t chunk) const {
  if (hash_of_chunk(as_text(bytes_of(blob)), chunk) != directory.blobs[blob].hashes[chunk]) {
    fail_damaged();
  }
}

std::string_view File::text(std::uint32_t blob) const {
  const std::string_view contents = as_text(bytes_of(blob));
  for (std::size_t chunk = 0; chunk < directory.blobs[blob].hashes.size(); ++chunk) {
    check(blob, chunk);
  }
  return contents;
}

std::shared_ptr<Storage> File::storage(std::uint32_t blob) {
  const std::span<std::byte> bytes = bytes_of(blob);
  std::shared_ptr<Storage>& storage = storages_[blob];
  return storage ? storage
                 : storage = std::make_shared<Storage>(
                       Storage{bytes.data(), std::ssize(bytes), Device::CPU, whole_});
}

void File::check_storages(int threads) const {
  std::vector<std::pair<std::uint32_t, std::size_t>> chunks;
  for (const auto& [blob, storage] : storages_) {
    for (std::size_t chunk = 0; chunk < directory.blobs[blob].hashes.size(); ++chunk) {
      chunks.emplace_back(blob, chunk);
    }
  }
  parallel_for(std::ssize(chunks), threads,
               [&](std::int64_t index) { check(chunks[index].first, chunks[index].second); });
}

std::uint32_t FileWriter::add(const std::shared_ptr<Storage>& storage) {
  const auto [entry, is_new] = numbers_.try_emplace(storage.get(), contents_.size());
  if (is_new) {
    contents_.push_back(storage);
  }
  return entry->second;
}

std::uint32_t FileWriter::add(std::string text) {
  const auto kept = std::make_shared<std::string>(std::move(text));
  return add(std::make_shared<Storage>(
      Storage{reinterpret_cast<std::byte*>(kept->data()), std::ssize(*kept), Device::CPU, kept}));
}

void FileWriter::write(const std::filesystem::path& path) {
  static constexpr std::array<char, blob_alignment> zeros{};
  Header header{.start = sizeof(Header)};
  std::vector<std::string_view> pieces = {{reinterpret_cast<const char*>(&header), sizeof header}};
  for (const std::shared_ptr<Storage>& storage : contents_) {
    const std::string_view text =
        as_text({storage->data, static_cast<std::size_t>(storage->bytes)});
    Blob& blob = directory.blobs.emplace_back(
        Blob{llvm::alignTo(header.start, blob_alignment), text.size()});
    while (blob.hashes.size() * hashed_chunk < text.size()) {
      blob.hashes.push_back(hash_of_chunk(text, blob.hashes.size()));
    }
    pieces.insert(pieces.end(), {{zeros.data(), blob.start - header.start}, text});
    header.start = blob.start + blob.bytes;
  }
  Stream stream(*this);
  transfer_directory(stream, directory);
  header.bytes = pieces.emplace_back(stream.written).size();
  header.hash = llvm::xxh3_64bits(stream.written);
  write_pieces(path, pieces);
}

}  // namespace taper::bundle
