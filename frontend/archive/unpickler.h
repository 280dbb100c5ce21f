// Reads the pickles in an archive. It builds data, and runs nothing.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/archive/zip_reader.h"

namespace taper::frontend {

/// Lists and dicts, each with the annotation that was saved beside it.
using TypeTags = std::vector<std::pair<Value, std::string>>;

/// The one attribute of an object that has just been read: a dict of its attributes, the argument
/// for its `__setstate__`, or the value of an enum's member. Only its class can tell which.
inline constexpr std::string_view saved_state;

/// The value in `stem.pkl`, whose storages are in the folder `stem`. It has no cycle, and is
/// shallow enough to recurse on. Throws an input error, or else says what is unsupported.
Value unpickle(const ZipReader& zip, const std::string& stem, TypeTags& tags);

}  // namespace taper::frontend
