// Matrix products with cuBLAS, in row-major terms.
#pragma once

#include <cstddef>
#include <cstdint>

#include "taper/dtype.h"

namespace taper::cuda {

/// Where a batch of matrices lies, in elements.
struct MatrixStrides {
  std::int64_t line;        ///< From one row to the next, and at least a row's length.
  std::int64_t batch = 0;   ///< Not negative.
  bool by_columns = false;  ///< Its contiguous lines are the columns, not the rows.
};

/// `result = left @ right`, or `result += left @ right`. Float32 is not rounded to TF32.
struct MatrixProduct {
  DType dtype;  ///< Floating, or Complex128. Half and bfloat16 accumulate in float32.
  DType result_dtype = dtype;  ///< For those two, it may also be Float32.
  std::int64_t count;
  std::int64_t rows;
  std::int64_t inner;
  std::int64_t columns;
  MatrixStrides left;
  MatrixStrides right;
  MatrixStrides result;  ///< By rows.
  bool accumulates;
};

/// Queues it on the current stream. Each address is aligned to a whole element.
void multiply(const MatrixProduct& product, const std::byte* left, const std::byte* right,
              std::byte* result);

}  // namespace taper::cuda
