// The syntax tree of a Python file.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Allocator.h>

#include "core/source.h"
#include "frontend/syntax/token.h"
#include "taper/value.h"

namespace taper::frontend {

/// Each comment names the operands, in order. One that is marked `?` may be null.
enum class ExpressionKind : std::uint8_t {
  Name,          ///< `text`.
  Literal,       ///< `literal`.
  Ellipsis,      ///< `...`.
  FormatString,  ///< (literal or field...).
  FormatField,   ///< (value, specification?), with the conversion, such as `r`, in `text`.
  Attribute,     ///< (object), with the name in `text`.
  Subscript,     ///< (object, index).
  Slice,         ///< (start?, stop?, step?).
  Call,          ///< (callee, argument...).
  Keyword,       ///< (value): an argument named `text`.
  Starred,       ///< (value).
  Unary,         ///< (operand), with `symbol`.
  Binary,        ///< (left, right), with `symbol`.
  Logical,       ///< (operand...), with `symbol`: `and` or `or`.
  Comparisons,   ///< (first, comparison...).
  Comparison,    ///< (right), with `symbol`.
  Conditional,   ///< (condition, if true, if false).
  List,          ///< (item...).
  Tuple,         ///< (item...).
  Dict,          ///< (key, value, key, value, ...).
  ListFrom,      ///< (item, clause...): a list comprehension or a generator.
  DictFrom,      ///< (key, value, clause...).
  Clause,        ///< (target, iterable, condition...).
  Lambda,        ///< `definition`, whose one statement returns its value.
  Unsupported,   ///< Python that TorchScript lacks. `text` names it. A set has (item...).
};

struct Expression;
struct Statement;
using Expressions = llvm::ArrayRef<const Expression*>;

struct Expression {
  ExpressionKind kind;
  Span span;
  Expressions operands{};
  std::string_view text{};
  TokenKind symbol = TokenKind::End;
  Value literal{};
  const Statement* definition = nullptr;

  bool is(ExpressionKind other) const { return kind == other; }
  bool is_string() const { return literal.kind() == Value::Kind::String; }
  const Expression& operator[](std::size_t index) const { return *operands[index]; }

  /// A tuple's items; any other expression is its own only item.
  std::vector<const Expression*> items() const {
    return is(ExpressionKind::Tuple) ? operands.vec() : std::vector{this};
  }
};

/// Each comment names the operands, as above.
enum class StatementKind : std::uint8_t {
  Expression,  ///< (value).
  Assign,      ///< (value, target...).
  Annotate,    ///< (target, annotation, value?).
  Augment,     ///< (target, value), with `symbol`.
  Delete,      ///< (target...).
  Return,      ///< (value?).
  Raise,       ///< (exception?).
  Assert,      ///< (condition, message?).
  Pass,
  Break,
  Continue,
  If,           ///< (condition), with `body` and `otherwise`.
  While,        ///< (condition), with `body` and `otherwise`.
  For,          ///< (target, iterable), with `body` and `otherwise`.
  With,         ///< (context, target?, context, target?, ...), with `body`.
  Function,     ///< (return annotation?), with `name`, `decorators`, `parameters` and `body`.
  Class,        ///< (base...), with `name`, `decorators` and `body`.
  Import,       ///< `imports`.
  Try,          ///< `body` goes on with `else` and `finally`, and `otherwise` has the handlers.
  Unsupported,  ///< Python that TorchScript lacks. `name` names it. `global` has (name...).
};

struct ParameterSyntax {
  std::string_view name;
  Span span;
  const Expression* annotation = nullptr;
  const Expression* default_value = nullptr;
  Span type_comment{};
  bool is_keyword_only = false;
  bool is_variadic = false;
};

struct Import {
  std::string_view name;  ///< What it binds, or `*`.
  std::string path;       ///< `torch.nn.functional`.
};

using Statements = llvm::ArrayRef<const Statement*>;

struct Statement {
  StatementKind kind;
  Span span;  ///< A definition's name, a block's keyword, or the whole of a simple statement.
  Expressions operands{};
  Statements body{};
  Statements otherwise{};
  TokenKind symbol = TokenKind::End;
  std::string_view name{};
  Expressions decorators{};
  std::vector<ParameterSyntax> parameters{};
  Span type_comment{};
  std::vector<Import> imports{};

  bool is(StatementKind other) const { return kind == other; }
  const Expression& operator[](std::size_t index) const { return *operands[index]; }
};

/// Owns the nodes of one source. They never move.
class SyntaxTree {
 public:
  explicit SyntaxTree(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

  const std::shared_ptr<const Source>& source() const { return source_; }
  Location locate(Span span) const { return {source_, span.begin, span.end}; }
  std::string_view text(Span span) const {
    return source_->text().substr(span.begin, span.end - span.begin);
  }

  Expression& add(Expression expression) {
    expression.operands = keep(expression.operands);
    return expressions_.emplace_back(std::move(expression));
  }

  Statement& add(Statement statement) {
    statement.operands = keep(statement.operands);
    return statements_.emplace_back(std::move(statement));
  }

  template <typename Item>
  llvm::ArrayRef<Item> keep(llvm::ArrayRef<Item> items) {
    return items.empty() ? llvm::ArrayRef<Item>() : items.copy(arrays_);
  }

 private:
  std::shared_ptr<const Source> source_;
  std::deque<Expression> expressions_;
  std::deque<Statement> statements_;
  llvm::BumpPtrAllocator arrays_;
};

}  // namespace taper::frontend
