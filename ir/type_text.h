// Types as IR text spells them: `int[]`, `Tensor?`, `Float(2, 3, device=cpu)`.
#pragma once

#include <string>

#include "ir/scanner.h"
#include "ir/type.h"

namespace taper::ir {

std::string print_type(const Type& type);

/// Separated by commas.
std::string print_types(llvm::ArrayRef<Type> types);

Type read_type(Scanner& scanner);

/// Whether the word is a dtype as a tensor type spells it, such as `Float`.
bool is_dtype_word(std::string_view word);

/// Throws a compile error at `location` if the name is no device's.
taper::Value device_named(llvm::StringRef name, const Location& location);

}  // namespace taper::ir
