// What the products have in common: how they are called, and where their results go.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "backends/products/multiply.h"
#include "backends/products/packed_weights.h"
#include "builtins/library_calls.h"
#include "core/layout.h"
#include "taper/value.h"

namespace taper::products {

/// A tensor as one call has it.
struct Operand {
  std::byte* data;
  ShapeRef sizes;
  ShapeRef strides;
  std::int64_t element_size;

  std::int64_t step(std::size_t axis) const { return strides[axis] * element_size; }
  std::size_t rank() const { return sizes.size(); }

  /// The matrix in the last two axes. The others are counted in row-major order.
  Matrix item(std::int64_t index) const;
};

/// It takes a finished box of the result, seen as a matrix whose rows are dense in memory.
using Finish = llvm::function_ref<void(Share rows, Share columns, Matrix box)>;

struct Output {
  Operand tensor;
  /// Without, the result has no memory, and only `finish` sees it.
  bool is_kept = true;
  Finish finish{};
};

/// One product, with its constants packed. It takes any sizes. Many threads may run it at once.
class Routine {
 public:
  virtual ~Routine() = default;

  /// The operands are the tensors among the arguments. The result has elements.
  virtual void run(llvm::ArrayRef<Operand> operands, const Output& output) const = 0;
};

struct Request {
  /// A tensor has elements only if it is a constant.
  llvm::ArrayRef<Value> arguments;
  Layout result;  ///< In the call that is being planned.
  InstructionSet tiles_for;
  int threads;
  PackedWeights& weights;
};

std::unique_ptr<Routine> make_matmul(const Request& request);
std::unique_ptr<Routine> make_convolution(const Request& request);
std::unique_ptr<Routine> make_attention(const Request& request);

/// For one of the three routines above.
std::unique_ptr<Routine> make_routine(taper::Routine routine, const Request& request);

Operand operand_of(const TensorImpl& constant);

}  // namespace taper::products
