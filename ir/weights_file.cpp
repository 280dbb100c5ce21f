#include "ir/weights_file.h"

#include <fstream>

#include <llvm/Support/MathExtras.h>

#include "core/error.h"
#include "ir/scanner.h"

namespace taper::ir {
namespace {

constexpr std::string_view weights_heading = "Taper weights ";
constexpr std::string_view weights_version = "1";
constexpr std::int64_t weights_alignment = 64;

}  // namespace

std::string WeightsWriter::add(const Tensor& tensor) {
  if (contents_.empty()) {
    contents_ = fmt::format("{}{}\n", weights_heading, weights_version);
  }
  const Storage& storage = *tensor->storage;
  const auto [entry, is_new] =
      starts_.try_emplace(tensor->storage, llvm::alignTo(contents_.size(), weights_alignment));
  if (is_new) {
    contents_.resize(entry->second);
    contents_.append(reinterpret_cast<const char*>(storage.data), storage.bytes);
  }
  return fmt::format("{}, {}, {}, {}", string_literal(name_), entry->second, storage.bytes,
                     tensor->offset);
}

std::shared_ptr<Storage> WeightsReader::read(const std::string& name, std::int64_t start,
                                             std::int64_t bytes) {
  if (blob_) {
    return blob_(start);
  }
  if (const auto found = storages_.find({name, start, bytes}); found != storages_.end()) {
    return found->second;
  }
  const std::filesystem::path path = folder_ / name;
  std::error_code problem;
  if (std::filesystem::path(name).has_parent_path() ||
      !std::filesystem::is_regular_file(path, problem)) {
    fail("there is no file {} beside the text", string_literal(name));
  }

  std::ifstream file(path, std::ios::binary);
  std::string heading(weights_alignment, '\0');
  file.read(heading.data(), weights_alignment);
  if (!heading.starts_with(weights_heading)) {
    fail("{} is no file of weights", string_literal(name));
  }
  const std::string version =
      heading.substr(weights_heading.size(), heading.find('\n') - weights_heading.size());
  if (version != weights_version) {
    fail("{} has version {}, and this release reads version {}", string_literal(name),
         string_literal(version), weights_version);
  }

  // Storages do not overlap, so together they take no more memory than the file does.
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, problem));
  if (start < weights_alignment || bytes < 0 || start > size || bytes > size - start ||
      bytes_read_[name] + bytes > size) {
    fail("{} is cut short, or is not the one that this text was written with",
         string_literal(name));
  }
  bytes_read_[name] += bytes;
  std::shared_ptr<Storage> storage = allocate_storage(bytes);
  if (!file.seekg(start).read(reinterpret_cast<char*>(storage->data), bytes)) {
    fail("cannot read {}", string_literal(name));
  }
  return storages_[{name, start, bytes}] = std::move(storage);
}

}  // namespace taper::ir
