// What the local names mean at a point in a function.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringRef.h>

#include "frontend/scope/symbols.h"

namespace taper::frontend {

/// `object.name`, about to be called.
struct BoundMethod {
  ir::Value* object;
  std::string_view name;

  bool operator==(const BoundMethod&) const = default;
};

/// `start:stop:step`. A part that is left out is null.
struct SliceParts {
  ir::Value* start = nullptr;
  ir::Value* stop = nullptr;
  ir::Value* step = nullptr;

  bool operator==(const SliceParts&) const = default;
};

struct Emitter;

/// A lambda or a nested function. It sees the variables of `definer` as they are when it is called.
struct Closure {
  const Statement* definition;
  const Emitter* definer;

  bool operator==(const Closure&) const = default;
};

/// What an expression stands for. Only the first exists when the program runs.
using Meaning = std::variant<ir::Value*, Path, Overloads, Class*, BoundMethod, SliceParts, Closure>;

struct Variable {
  Meaning meaning{};
  /// What is known of the value here. Reading the variable casts the value to it.
  ir::Type type{};
  /// The type that the variable was given at first, which branches and loops may widen it back to.
  std::optional<ir::Type> declared{};
  /// Why the variable cannot be read, as the end of a sentence. Empty if it can.
  std::string problem{};

  /// Null for any other meaning, or a problem.
  ir::Value* value() const;
};

/// What a test has shown about the types of some variables. A later entry overrides an earlier one.
using Refinements = std::vector<std::pair<std::string_view, ir::Type>>;

/// A stack with a frame for each open block. A frame holds only what its block has changed, so
/// entering and leaving one costs nothing for the other variables.
class Variables {
 public:
  using Frame = llvm::MapVector<llvm::StringRef, Variable>;

  /// Null if the name is not local. Valid until the next change.
  const Variable* find(std::string_view name) const;

  std::vector<std::string> names() const;

  void set(std::string_view name, Variable variable);
  void set_problem(std::string_view name, std::string problem);
  void refine(const Refinements& refinements);

  /// Gives the value, and each variable that holds it, another type.
  void retype(ir::Value* value, const ir::Type& type);

  void push() { frames_.emplace_back(); }
  Frame pop();

 private:
  std::vector<Frame> frames_{1};
};

}  // namespace taper::frontend
