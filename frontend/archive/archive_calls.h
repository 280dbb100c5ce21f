// Emits the calls that only an archive's code makes: operators by name, and a few special forms.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "frontend/archive/adapt_syntax.h"
#include "frontend/archive/archive.h"
#include "frontend/archive/awaits.h"

namespace taper::frontend {

struct ArchiveCode {
  Archive archive;
  ArchiveNames names{};
  Awaits awaits{};
  /// The operators that have been called and that Taper lacks. Each fails when it is reached.
  std::set<std::string> missing{};
};

/// Those of `aten::add`, or the one that `aten::add.Tensor` or `aten::relu.default` is.
std::vector<const Operator*> overloads_named(const OperatorRegistry& operators,
                                             llvm::StringRef name);

bool is_special_form(std::string_view path);

/// Null if `path` is neither an operator nor a special form.
ir::Value* emit_archive_call(Emitter& emitter, std::string_view path, Expressions written,
                             ArchiveCode& code);

/// What stands in for an operator that only archives call, such as `quantized::linear`.
std::vector<const ir::Function*> functions_for_operator(const Scripts& scripts,
                                                        llvm::StringRef name);

}  // namespace taper::frontend
