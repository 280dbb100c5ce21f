// The file that holds a graph's large tensors, beside its text.
//
// It starts with the line `Taper weights 1`, padded with zeros to 64 bytes. Then come whole
// storages, each at a multiple of 64. The text says where each is, and how its tensors lie in it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "core/tensor.h"

namespace taper::ir {

class WeightsWriter {
 public:
  /// `name` is the file's, with no folder.
  explicit WeightsWriter(std::string name) : name_(std::move(name)) {}

  /// Adds the tensor's storage, unless it has it. Gives what the text says between `<` and `>`.
  std::string add(const Tensor& tensor);

  /// Empty if there are no tensors.
  const std::string& contents() const { return contents_; }

 private:
  std::string name_;
  std::string contents_;
  std::map<std::shared_ptr<Storage>, std::size_t> starts_;
};

class WeightsReader {
 public:
  /// It reads no file outside that folder.
  explicit WeightsReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// For a bundle's text, in which `START` is the number of a blob.
  explicit WeightsReader(std::function<std::shared_ptr<Storage>(std::int64_t)> blob)
      : blob_(std::move(blob)) {}

  /// The same range gives the same storage. Throws if the file is not there, or not whole.
  std::shared_ptr<Storage> read(const std::string& name, std::int64_t start, std::int64_t bytes);

  bool has_read() const { return !storages_.empty(); }

 private:
  std::filesystem::path folder_;
  std::function<std::shared_ptr<Storage>(std::int64_t)> blob_;
  std::map<std::tuple<std::string, std::int64_t, std::int64_t>, std::shared_ptr<Storage>> storages_;
  std::map<std::string, std::int64_t> bytes_read_;
};

}  // namespace taper::ir
