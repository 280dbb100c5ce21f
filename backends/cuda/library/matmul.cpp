// Batched matrix products: how each operand reaches cuBLAS.

#include "backends/cuda/library/cublas.h"
#include "backends/cuda/library/dense_copy.h"
#include "backends/cuda/library/routines.h"
#include "core/tensor.h"
#include "core/value.h"

namespace taper::cuda {
namespace {

/// The batch axes of a tensor of matrices, merged.
Layout batch_axes_of(Layout matrices) {
  matrices.sizes.pop_back_n(2);
  matrices.strides.pop_back_n(2);
  return with_axes_merged(matrices);
}

/// Nothing unless one stride crosses the batch, and rows or columns are contiguous and apart.
std::optional<MatrixStrides> blas_strides(const Layout& matrices) {
  const Layout batch = batch_axes_of(matrices);
  if (batch.rank() > 1 || batch.strides[0] < 0) {
    return std::nullopt;
  }
  for (const bool by_columns : {false, true}) {
    const std::size_t along = matrices.rank() - (by_columns ? 2 : 1);
    const std::size_t across = matrices.rank() - (by_columns ? 1 : 2);
    const std::int64_t length = matrices.sizes[along];
    const std::int64_t line = matrices.sizes[across] == 1 ? length : matrices.strides[across];
    if ((length == 1 || matrices.strides[along] == 1) && line >= length) {
      return MatrixStrides{line, batch.strides[0], by_columns};
    }
  }
  return std::nullopt;
}

/// Just one matrix, if the batch only repeats it.
Layout without_repeats(Layout matrices) {
  if (batch_axes_of(matrices).strides == Shape{0}) {
    std::fill(matrices.sizes.begin(), matrices.sizes.end() - 2, 1);
  }
  return matrices;
}

class MatrixOperand {
 public:
  MatrixOperand(const Layout& matrices, Compiler& compiler)
      : in_place_(blas_strides(matrices)),
        copied_(*blas_strides(contiguous_layout(matrices.dtype, without_repeats(matrices).sizes))),
        operand_(without_repeats(matrices), !in_place_, element_size(matrices.dtype), compiler) {}

  MatrixStrides strides(const std::byte* first) const {
    return operand_.is_copied(first) ? copied_ : *in_place_;
  }

  std::shared_ptr<std::byte> at(std::byte* first) const { return operand_.at(first); }

 private:
  std::optional<MatrixStrides> in_place_;
  MatrixStrides copied_;
  LibraryOperand operand_;
};

}  // namespace

PreparedCall prepare_matmul(llvm::ArrayRef<Value> arguments, const Layout& result,
                            Compiler& compiler) {
  const MatrixOperand left(tensor_of(arguments[0]), compiler);
  const MatrixOperand right(tensor_of(arguments[1]), compiler);
  const std::int64_t inner = tensor_of(arguments[0]).sizes.back();
  const std::int64_t rows = result.sizes[result.rank() - 2];
  const std::int64_t columns = result.sizes.back();
  const std::int64_t count = result.numel() / (rows * columns);

  std::optional<DenseCopy> spread_bias;
  if (arguments.size() > 2 && !arguments[2].is_none()) {
    const std::int64_t stride = tensor_of(arguments[2]).strides[0];
    spread_bias.emplace(Layout{result.dtype, {count * rows, columns}, {0, stride}}, compiler);
  }

  const DType dtype = tensor_of(arguments[0]).dtype;
  return [=, result_dtype = result.dtype](std::byte* const* tensors) {
    std::byte* const target = tensors[spread_bias ? 3 : 2];
    if (spread_bias) {
      (*spread_bias)(target, tensors[2]);
    }
    multiply({.dtype = dtype,
              .result_dtype = result_dtype,
              .count = count,
              .rows = rows,
              .inner = inner,
              .columns = columns,
              .left = left.strides(tensors[0]),
              .right = right.strides(tensors[1]),
              .result = {columns, rows * columns},
              .accumulates = spread_bias.has_value()},
             left.at(tensors[0]).get(), right.at(tensors[1]).get(), target);
  };
}

}  // namespace taper::cuda
