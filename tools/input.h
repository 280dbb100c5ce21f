// From the words of a command line to a module, a function and its arguments.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "driver/access.h"

namespace taper::tools {

/// `-` is the standard input. An archive is not read yet, so its source has no text.
std::shared_ptr<const Source> read_source(const std::string& path);

/// The name's extension says whether the source is Python or IR, and failing that its first word.
Module load_module(const Library& library, const std::shared_ptr<const Source>& source,
                   const Options& options = {},
                   llvm::function_ref<void(passes::Options&)> configure = {});

/// With an empty name, the module's default function. That of an exported program with nested
/// inputs has a flat form too, and the arguments show which is meant.
const ir::Function& find_definition(const Module& module, std::string_view name,
                                    llvm::ArrayRef<std::string> arguments);

/// Gives one value for each parameter: a `.npy` file's array, an expression's value, or the
/// default. It and its result throw an input error that names the parameter. The module must
/// outlive it.
ArgumentsAt compile_arguments(const Module& module, const ir::Schema& signature,
                              llvm::ArrayRef<std::string> arguments,
                              llvm::ArrayRef<SizeRange> sizes,
                              std::function<CallOptions()> options);

}  // namespace taper::tools
