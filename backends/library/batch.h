// A strided tensor seen as a batch of vectors or of matrices.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/layout.h"

namespace taper::routines {

template <typename T>
struct MatrixView {
  T* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;

  T& operator()(std::int64_t row, std::int64_t column) const {
    return data[(row * row_stride) + (column * column_stride)];
  }

  /// At most `count` rows, from `first` on.
  MatrixView some_rows(std::int64_t first, std::int64_t count) const {
    return {&(*this)(first, 0), std::min(count, rows - first), columns, row_stride, column_stride};
  }

  MatrixView some_columns(std::int64_t first, std::int64_t count) const {
    return transposed().some_rows(first, count).transposed();
  }

  MatrixView transposed() const { return {data, columns, rows, column_stride, row_stride}; }

  /// Copies the elements to `target` in row-major order.
  void copy_to(T* target) const {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; ++column) {
        *target++ = (*this)(row, column);
      }
    }
  }
};

/// Items are numbered in row-major order of the batch axes. A vector is a matrix of one row.
class Batch {
 public:
  /// The vectors along `axis`.
  static Batch of_vectors(const Layout& layout, std::size_t axis) {
    Batch batch;
    batch.outer_ = layout;
    batch.take_axis(axis, batch.columns, batch.column_stride);
    return batch;
  }

  /// The matrices in the last two axes.
  static Batch of_matrices(const Layout& layout) {
    Batch batch = of_vectors(layout, layout.rank() - 1);
    batch.take_axis(layout.rank() - 2, batch.rows, batch.row_stride);
    return batch;
  }

  std::int64_t count() const { return outer_.numel(); }

  /// Item `index` of the tensor that starts at `first`.
  template <typename T>
  MatrixView<T> item(std::byte* first, std::int64_t index) const {
    T* data = reinterpret_cast<T*>(first);
    for (std::size_t axis = outer_.rank(); axis-- > 1 && index > 0; index /= outer_.sizes[axis]) {
      data += (index % outer_.sizes[axis]) * outer_.strides[axis];
    }
    data += index > 0 ? index * outer_.strides[0] : 0;
    return {data, rows, columns, row_stride, column_stride};
  }

  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;

 private:
  void take_axis(std::size_t axis, std::int64_t& size, std::int64_t& stride) {
    size = outer_.sizes[axis];
    stride = outer_.strides[axis];
    outer_.sizes.erase(outer_.sizes.begin() + axis);
    outer_.strides.erase(outer_.strides.begin() + axis);
  }

  Layout outer_;
};

}  // namespace taper::routines
