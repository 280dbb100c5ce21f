// Reads a `.pt2` file from `torch.export.save`. Its programs become the code of an archive, and its
// weights the attributes of that archive's module.
#pragma once

#include "builtins/registry.h"
#include "frontend/archive/archive.h"

namespace taper::frontend {

/// `folder` is the one that everything in the zip file lies in. This fills in the code, its origins
/// and the module.
void read_exported(const ZipReader& zip, const std::string& folder,
                   const OperatorRegistry& operators, Archive& archive);

}  // namespace taper::frontend
