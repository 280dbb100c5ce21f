// A module that runs a bundle's own plans, with no compiler.
#pragma once

#include <memory>

#include "runtime/bundle/file.h"
#include "taper/module.h"

namespace taper::bundle {

/// Throws if its plans are of another format, or if this processor cannot run them.
Module load_module(const std::shared_ptr<File>& file, const Options& options);

/// The widest vectors of bundles that this processor has, up to `most` unless that is 0. Otherwise
/// 0.
int usable_vector_bits(int most = 0);

}  // namespace taper::bundle
