// The arithmetic on sizes in an exported program, as expressions of the script. Each function
// throws `FailsWhenReached` for what it does not know.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "taper/value.h"

namespace taper::frontend {

/// A call of `_operator.mul`, `torch.sym_max` and the like.
std::string spell_scalar_call(std::string_view function, llvm::ArrayRef<std::string> arguments);

/// A size as SymPy prints its parts: `Mul(Integer(2), Symbol('s3', positive=True))`.
std::string spell_size(std::string_view text,
                       llvm::function_ref<std::string(const std::string& symbol)> spell_symbol);

/// A line of `guards_code`: `L['x'].size()[1] % 2 == 0`. `spell_input` gets the keys, the indices
/// and the attributes that follow an `L`, and is empty unless they lead to an input.
std::string spell_guard(
    std::string_view text,
    llvm::function_ref<std::optional<std::string>(llvm::ArrayRef<Value> path)> spell_input);

/// Whether a size's formula has only sums and products of symbols and ints.
bool is_polynomial(llvm::StringRef formula);

}  // namespace taper::frontend
