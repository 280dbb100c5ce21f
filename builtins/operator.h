// An operator: a schema, and at most one built-in meaning.
#pragma once

#include "builtins/host.h"
#include "builtins/traits.h"
#include "ir/schema.h"

namespace taper {

struct LibraryCall;
struct Primitive;

/// With none of these set, its meaning is its decomposition: see `Scripts`.
struct Operator : ir::Schema {
  HostOperator host{};
  const Primitive* primitive = nullptr;
  const LibraryCall* library_call = nullptr;
  bool is_listed = false;  ///< In Taper's table of schemas, as torchvision's operators are too.
  bool is_random = false;  ///< As declared. See also `Scripts::has_effect`.
  bool is_core = false;    ///< In PyTorch's Core ATen set.
  /// For `builtin::relu`, `aten::relu`. It means what that does before any user replaces it.
  const Operator* original = nullptr;
  Symbol symbol{};
  Traits traits{};
};

/// Whether `namespace::name` is in one of Taper's own namespaces. Other operators are users'.
inline bool is_built_in(std::string_view name) {
  return name.starts_with("aten::") || name.starts_with("prim::") || name.starts_with("prims::") ||
         name.starts_with("builtin::");
}

/// The node's kind must be `Operator`.
inline const Operator& operator_of(const ir::Node& node) {
  return static_cast<const Operator&>(*node.schema);
}

inline Symbol symbol_of(const ir::Node& node) {
  return node.kind == ir::NodeKind::Operator ? operator_of(node).symbol : Symbol{};
}

inline bool has_trait(const ir::Node& node, Trait trait) {
  return node.kind == ir::NodeKind::Operator && operator_of(node).traits.has(trait);
}

inline bool is_raise(const ir::Node& node) {
  return symbol_of(node) == "prim::RaiseException"_symbol;
}

/// Whether the node has to be planned: a primitive, a library call or a decomposed operator.
inline bool is_tensor_operator(const ir::Node& node) {
  return node.kind == ir::NodeKind::Operator && !operator_of(node).host;
}

/// Whether the node is `is` or `is not`.
inline bool is_identity_test(const ir::Node& node) {
  return symbol_of(node) == "aten::__is__"_symbol || symbol_of(node) == "aten::__isnot__"_symbol;
}

}  // namespace taper
