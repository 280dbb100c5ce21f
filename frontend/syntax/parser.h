// Builds the syntax tree. All of Python's grammar parses, including what cannot be compiled.
#pragma once

#include "frontend/syntax/ast.h"

namespace taper::frontend {

// Each adds nodes to `tree`, and throws a compile error at the first syntax error.

/// Any of the keywords `as_names` is read as a name.
Statements parse_file(SyntaxTree& tree, llvm::ArrayRef<TokenKind> as_names = {});

/// The expression that fills `span`.
const Expression& parse_fragment(SyntaxTree& tree, Span span);

struct SignatureComment {
  /// Empty for `(...)`, which leaves the parameters to their own comments.
  Expressions parameters;
  const Expression* result;
};

/// `(Tensor, int) -> Tensor`.
SignatureComment parse_signature_comment(SyntaxTree& tree, Span span);

}  // namespace taper::frontend
