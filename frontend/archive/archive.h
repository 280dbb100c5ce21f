// What a file from `torch.jit.save` or `torch.export.save` holds.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "builtins/registry.h"
#include "core/source.h"
#include "core/value.h"
#include "frontend/archive/unpickler.h"
#include "ir/type.h"
#include "taper/size_range.h"

namespace taper::frontend {

/// The contents of each, by name.
using ExtraFiles = std::map<std::string, std::string>;

/// The sizes that a method's inputs may have.
struct DeclaredSizes {
  std::vector<SizeRange> ranges{};  ///< One with no end goes up to the largest int.
  /// An expression in their names, for a list of the shape of each tensor among the inputs.
  std::string shapes{};
};

struct Archive {
  struct File {
    std::string module;  ///< `__torch__.torch.nn.functional`.
    std::string text;
  };

  int version = 0;
  std::vector<File> code{};
  ExtraFiles extra_files{};
  std::vector<Value> constants{};  ///< What the code calls `CONSTANTS.c0` and so on.
  Value root{};                    ///< The module: an object.
  TypeTags tags{};
  std::vector<ir::Type> constant_types{};
  /// For code that was generated, where the text from each offset on came from.
  std::map<std::uint32_t, Location> origins{};
  std::map<std::string, DeclaredSizes, std::less<>> declared_sizes{};  ///< By method.
};

/// Whether the file's extension or its first bytes say that it is a saved model, of any format.
bool is_archive(const std::filesystem::path& path);

/// These throw an error that says what the file is, if it is no sound archive.
Archive read_archive(const std::filesystem::path& path, const OperatorRegistry& operators);
Archive read_archive(std::span<const std::byte> bytes, const OperatorRegistry& operators);

}  // namespace taper::frontend
