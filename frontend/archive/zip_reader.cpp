#include "frontend/archive/zip_reader.h"

#include <llvm/ADT/STLExtras.h>
#include <zip.h>

#include "core/error.h"

namespace taper::frontend {

void fail_damaged(std::string_view problem) {
  fail(ErrorKind::Input, "the archive is truncated or corrupt ({}); copy or save it again",
       problem);
}

ZipReader::ZipReader(const std::filesystem::path& path) : file_(nullptr, zip_discard) {
  file_.reset(zip_open(path.c_str(), ZIP_RDONLY, nullptr));
  read_directory(std::filesystem::file_size(path));
}

ZipReader::ZipReader(std::span<const std::byte> bytes) : file_(nullptr, zip_discard) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  file_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
  if (!file_) {
    zip_source_free(source);
  }
  read_directory(bytes.size());
}

void ZipReader::read_directory(std::uint64_t file_size) {
  if (!file_) {
    fail_damaged("its zip directory cannot be read");
  }

  // Far beyond what weights and code compress by, except in a small file.
  constexpr std::uint64_t max_ratio = 100;
  constexpr std::uint64_t free_expansion = std::uint64_t{256} << 20;
  std::uint64_t room = free_expansion + (max_ratio * file_size);
  const zip_int64_t count = zip_get_num_entries(file_.get(), 0);
  for (zip_int64_t index = 0; index < count; ++index) {
    zip_stat_t status;
    if (zip_stat_index(file_.get(), index, 0, &status) != 0) {
      fail_damaged(zip_strerror(file_.get()));
    }
    if (status.comp_method == ZIP_CM_STORE && status.size > file_size) {
      fail_damaged(fmt::format("{} is larger than the file can hold", status.name));
    }
    if (status.size > room) {
      fail(ErrorKind::Input,
           "it expands to more than {} MiB and {} times its size; zip it without compression",
           free_expansion >> 20, max_ratio);
    }
    room -= status.size;
    members_.emplace(status.name, Member{status.index, status.size});
  }
}

std::vector<std::string> ZipReader::names() const {
  const auto keys = llvm::make_first_range(members_);
  return {keys.begin(), keys.end()};
}

std::string ZipReader::read_text(std::string_view name) const {
  std::string text(find(name).size, '\0');
  read(name, std::as_writable_bytes(std::span(text)));
  return text;
}

std::shared_ptr<Storage> ZipReader::read_storage(std::string_view name) const {
  const std::uint64_t size = find(name).size;
  std::shared_ptr<Storage> storage = allocate_storage(static_cast<std::int64_t>(size));
  read(name, {storage->data, size});
  return storage;
}

const ZipReader::Member& ZipReader::find(std::string_view name) const {
  const auto found = members_.find(name);
  if (found == members_.end()) {
    fail_damaged(fmt::format("{} is missing", name));
  }
  return found->second;
}

void ZipReader::read(std::string_view name, std::span<std::byte> target) const {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
      zip_fopen_index(file_.get(), find(name).index, 0), zip_fclose);
  if (!member) {
    const int cause = zip_error_code_zip(zip_get_error(file_.get()));
    if (cause == ZIP_ER_COMPNOTSUPP || cause == ZIP_ER_NOPASSWD || cause == ZIP_ER_ENCRNOTSUPP) {
      fail(ErrorKind::Unsupported,
           "{} is encrypted, or compressed in a rare way; zip the archive again with deflate",
           name);
    }
    fail_damaged(fmt::format("{}: {}", name, zip_strerror(file_.get())));
  }
  while (!target.empty()) {
    const zip_int64_t count = zip_fread(member.get(), target.data(), target.size());
    if (count <= 0) {
      break;
    }
    target = target.subspan(count);
  }

  // The checksum is compared on reading past the end.
  std::byte extra{};
  if (!target.empty() || zip_fread(member.get(), &extra, 1) != 0) {
    fail_damaged(fmt::format("{} does not match its size or its checksum", name));
  }
}

}  // namespace taper::frontend
