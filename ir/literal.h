// Constants as IR text spells them: what follows `prim::Constant[value=`.
#pragma once

#include <functional>
#include <string>

#include "ir/scanner.h"
#include "ir/type.h"

namespace taper::ir {

/// What the text says between `<` and `>` in place of a tensor's elements. If that is empty, or if
/// there is no such function, the elements are shown.
using OmitElements = std::function<std::string(const Tensor&)>;

/// Leaves out, for good, those of a tensor that has more than 16.
std::string abridged(const Tensor& tensor);

/// By default it loses nothing. `type` is the one that the text declares, which settles whether `1`
/// is a bool and gives a tensor its layout.
std::string print_literal(const taper::Value& value, const Type& type,
                          const OmitElements& omit = {});

/// The result may not have the type, which is for the verifier to say.
taper::Value read_literal(Scanner& scanner, const Type& type);

}  // namespace taper::ir
