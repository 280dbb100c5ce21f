// Emits lists, tuples and dicts: displays and comprehensions.
#pragma once

#include <vector>

#include "frontend/emit/iteration.h"

namespace taper::frontend {

ir::Value* emit_list(Emitter& emitter, Expressions items, const ir::Type& hint);
ir::Value* emit_tuple(Emitter& emitter, Expressions items, const ir::Type& hint);
/// Keys and values alternate.
ir::Value* emit_dict(Emitter& emitter, Expressions entries, const ir::Type& hint);
ir::Value* emit_comprehension(Emitter& emitter, const Expression& expression, const ir::Type& hint);

/// As the displays do, from values that have been emitted.
ir::Value* make_list(Emitter& emitter, std::vector<ir::Value*> items, const ir::Type& hint = {});
ir::Value* make_checked_tuple(Emitter& emitter, llvm::ArrayRef<ir::Value*> items);
ir::Value* make_dict(Emitter& emitter, std::vector<ir::Value*> keys, std::vector<ir::Value*> values,
                     const ir::Type& hint);

/// A new list of the items.
ir::Value* collect(Emitter& emitter, const Iterable& iterable, const ir::Type& hint = {});

std::vector<ir::Value*> unpack_tuple(Emitter& emitter, ir::Value* tuple);
ir::Value* tuple_item(Emitter& emitter, ir::Value* tuple, std::size_t index);

}  // namespace taper::frontend
