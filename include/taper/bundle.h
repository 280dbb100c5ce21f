// Compiling ahead of time.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "taper/export.h"
#include "taper/module.h"
#include "taper/size_range.h"

namespace taper {

/// Calls that a bundle is to serve, as for `Function::prepare`. With no ranges, a `.pt2` has those
/// that it was exported for.
struct BundleEntry {
  Function function;
  std::vector<SizeRange> ranges;
  ArgumentsAt arguments_at;
  /// By default the function's own. Entries of one name are more examples for one function.
  std::string name{};
};

/// Writes the functions' machine code, weights and present state to one file, whole or not at all.
/// `Library::load` reads it, with `Taper::runtime` too, and its default function is the first.
/// Throws if they are of different modules, if one reaches a C++ kernel or the GPU, or if one fails
/// at every size.
TAPER_API void write_bundle(const std::filesystem::path& path,
                            const std::vector<BundleEntry>& entries);

}  // namespace taper
