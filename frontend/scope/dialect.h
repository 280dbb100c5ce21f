// How code that a program printed, as in an archive, differs from the Python that people write.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/syntax/ast.h"
#include "ir/graph.h"

namespace taper::frontend {

struct Emitter;

/// The default one is plain Python.
struct Dialect {
  /// Rewrites the file's statements before they are read.
  std::function<Statements(SyntaxTree&, Statements)> adapt{};
  /// Has the first say on a call to a name that the file does not define. Null passes it on.
  std::function<ir::Value*(Emitter&, std::string_view path, Expressions arguments)> call{};
  /// Python's keywords that are names here.
  std::vector<TokenKind> plain_words{};
};

/// Thrown by a dialect's `call`. The statement around it becomes one that raises the message.
struct FailsWhenReached {
  std::string message;
};

}  // namespace taper::frontend
