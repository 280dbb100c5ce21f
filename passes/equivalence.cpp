#include "passes/equivalence.h"

#include <algorithm>

#include "core/same_constant.h"

namespace taper::passes {

std::size_t ExpressionHash::operator()(const ir::Node* node) const {
  return llvm::hash_combine(node->kind, node->schema, hash_constant(node->constant),
                            node->attribute, node->inputs());
}

bool ExpressionEqual::operator()(const ir::Node* left, const ir::Node* right) const {
  return left->kind == right->kind && left->schema == right->schema &&
         left->callee == right->callee && left->inputs() == right->inputs() &&
         left->attribute == right->attribute && left->types == right->types &&
         is_same_constant(left->constant, right->constant) &&
         std::ranges::equal(left->outputs(), right->outputs(), {}, &ir::Value::type,
                            &ir::Value::type);
}

}  // namespace taper::passes
