// Emits the construction, attributes and methods of classes, named tuples and enums.
#pragma once

#include <optional>

#include "frontend/emit/emitter.h"

namespace taper::frontend {

ir::Value* construct(Emitter& emitter, Class& definition, Expressions written);

/// `Class.name`: a member of an enum, a constant or a function.
Meaning class_attribute(Emitter& emitter, Class& definition, std::string_view name);

/// A field, a property, a class constant or a method. Empty if the object has no such attribute.
std::optional<Meaning> object_attribute(Emitter& emitter, ir::Value* object, std::string_view name);

/// Sets a field to a value that already has its type.
void store_field(Emitter& emitter, ir::Value* object, std::string_view name, ir::Value* value);

/// In `__init__`, a new attribute of `self` gets the type `declared`.
void set_attribute(Emitter& emitter, ir::Value* object, std::string_view name, ir::Value* value,
                   const ir::Type& declared);

/// Null unless the type is one of the file's, and defines the method.
const Overloads* find_method(const Emitter& emitter, const ir::Type& type, std::string_view name);

/// Calls a method of the first operand. Null if `find_method` finds none.
ir::Value* try_call_method(Emitter& emitter, std::string_view name,
                           llvm::ArrayRef<ir::Value*> operands);

/// The names of the fields, constants and methods that the file gives a type.
std::vector<std::string> attribute_names(Emitter& emitter, const ir::Type& type);

}  // namespace taper::frontend
