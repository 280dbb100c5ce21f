// One file of Python source, parsed at once and compiled function by function.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "builtins/environment.h"
#include "core/source.h"
#include "frontend/scope/files.h"
#include "ir/function.h"

namespace taper::frontend {

/// An argument of a decorator, read without being run.
struct DecoratorArgument {
  enum class Kind : std::uint8_t {
    Name,      ///< A dotted `name`, with imports and aliases resolved: `torch.ops.aten.add.Tensor`.
    Constant,  ///< A `constant`: None, a number or a string.
    Function,  ///< The `name` of one of the file's functions.
    List,      ///< A list, a tuple or a set of `items`.
    Other,
  };

  Kind kind = Kind::Other;
  std::string keyword{};  ///< Empty for a positional argument.
  std::string name{};
  Value constant{};
  std::vector<DecoratorArgument> items{};
  Location location{};
};

struct Decorator {
  /// With imports and aliases resolved: `taper.register_decomposition`. A name that the file
  /// defines itself, or never defines, stays as it is written.
  std::string name{};
  std::vector<DecoratorArgument> arguments{};
  Location location{};
};

/// A top-level `def`, as it is written.
struct Definition {
  struct Parameter {
    std::string name{};
    bool is_annotated = false;
    bool has_default = false;
    bool is_keyword_only = false;
    bool is_variadic = false;
    Location location{};
  };

  std::string name{};
  std::vector<Decorator> decorators{};
  std::vector<Parameter> parameters{};
  bool is_return_annotated = false;
  Location location{};  ///< Of the name.
};

/// Safe to use from many threads. Its functions live as long as it does, and whatever the
/// environment refers to must live longer.
///
/// A function of the user's is compiled, with all that it calls, before it is returned. A built-in
/// one whose return is annotated is compiled when its graph is first asked for.
class Script {
 public:
  /// Throws on a syntax error. `mutex` is held while compiling: scripts that can call each other
  /// share one.
  Script(std::shared_ptr<const Source> source, const Environment& environment,
         const ImportFolders& folders = {},
         std::shared_ptr<std::recursive_mutex> mutex = std::make_shared<std::recursive_mutex>());
  ~Script();

  const Source& source() const;

  /// Every top-level `def` in order, those that a later one of the same name hides included.
  /// Compiles nothing.
  const std::vector<Definition>& definitions() const;

  /// The signature of one of `definitions()`, with no result unless its return is annotated.
  /// Compiles no body. See `read_annotation` for the parameters' spellings.
  ir::Schema signature(const Definition& definition) const;

  /// The type of one of its parameters, or with an index past the last that of its result. Empty if
  /// it has no annotation that TorchScript can read.
  std::optional<ir::Type> annotation(const Definition& definition, std::size_t index) const;

  /// Compiles it for the operator's types, as `emit_decomposition` says.
  std::unique_ptr<ir::Graph> decomposition(const Definition& definition, const Operator& op,
                                           llvm::ArrayRef<std::optional<std::string>> keywords,
                                           const Operator* otherwise) const;

  /// The function of one of `definitions()`. Throws if it does not compile.
  const ir::Function& function(const Definition& definition) const;

  /// What the name means at the end of the file: no function, one, or its `@overload`s in order.
  /// Throws if one does not compile.
  std::vector<const ir::Function*> functions(std::string_view name) const;

  /// Compiles `expression` to a graph that takes the named ints, and whose output has the type
  /// `expected`. It sees `torch`, `math`, `cmath` and this file's names, so it can construct the
  /// file's classes.
  std::unique_ptr<ir::Graph> compile_expression(std::shared_ptr<const Source> expression,
                                                const ir::Type& expected,
                                                llvm::ArrayRef<std::string> ints = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace taper::frontend
