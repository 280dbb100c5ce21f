// Tensor operators that a tuned library computes, and the layouts of their results.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include <llvm/ADT/ArrayRef.h>

#include "core/sized_layout.h"
#include "taper/value.h"

namespace taper {

enum class Routine : std::uint8_t {
  Matmul,
  Convolution,
  Attention,
  Fft,
  Argsort,
  Lu,
  PivotOrder,
  SolveTriangular,
  Cholesky,
  Ldl,
  LdlSolve,
  Reflectors,
  Eig,
  Qr,
  Eigh,
  Svd,
  External,
};

/// A user's kernel and its meta function, which make a custom operator a library call.
struct ExternalRoutine {
  std::function<std::vector<Layout>(llvm::ArrayRef<Value> arguments)> results;

  /// Fills in the results, whose layouts the planner chose.
  std::function<void(llvm::ArrayRef<Value> arguments, llvm::ArrayRef<Value> results)> run;
};

/// A call's arguments. Each tensor has no elements and only the example of its layout, unless it is
/// a constant.
struct RoutineArguments {
  std::vector<Value> values;
  std::vector<SizedLayout>
      layouts;  ///< One for each argument, which is empty unless it is a tensor.
};

/// It writes to no argument, and its results are new dense tensors whose sizes depend on no data.
struct LibraryCall {
  Routine routine;

  /// In the `prims` namespace. Each parameter is a `Tensor`, a `Tensor?`, or holds no tensor.
  std::string_view schema;

  /// Throws if the arguments are invalid.
  std::vector<SizedLayout> (*results)(const RoutineArguments& arguments);

  /// Set for `Routine::External`, which has no other `results` and is not in the table.
  const ExternalRoutine* external = nullptr;

  std::vector<SizedLayout> result_layouts(const RoutineArguments& arguments) const;
};

llvm::ArrayRef<LibraryCall> library_calls();

/// The arguments of `prims::convolution`, by name.
struct ConvolutionArguments {
  explicit ConvolutionArguments(llvm::ArrayRef<Value> arguments);

  Tensor input;
  Tensor weight;
  std::optional<Tensor> bias;
  Shape stride;
  Shape padding_before;
  Shape padding_after;
  Shape dilation;
  bool transposed;
  std::int64_t groups;
};

}  // namespace taper
