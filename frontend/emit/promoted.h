// PyTorch's type-promotion decorators, which are known by their names.
#pragma once

#include "frontend/emit/emitter.h"

namespace taper::frontend {

bool is_promoting_decorator(std::string_view name);

/// If the function has one, converts its tensor parameters to the dtype to compute in. Gives the
/// dtype to convert its results to, or null.
ir::Value* promote_parameters(Emitter& emitter, const Statement& definition);

/// The value, with each tensor in it converted.
ir::Value* with_dtype(Emitter& emitter, ir::Value* value, ir::Value* dtype);

/// The tuple of dtypes to compute in and to give, for the tensors and the numbers in `operands`.
ir::Value* emit_elementwise_dtypes(Emitter& emitter, llvm::ArrayRef<ir::Value*> operands,
                                   ir::Value* kind);

}  // namespace taper::frontend
