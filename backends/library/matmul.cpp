// Batched matrix products: which code multiplies each kind, and how threads share the work.

#include <algorithm>

#include "backends/library/few_rows.h"
#include "backends/library/multiply.h"
#include "backends/library/onednn.h"
#include "backends/library/workers.h"
#include "core/error.h"

namespace taper::routines {
namespace {

/// Below this many multiply-adds, a oneDNN primitive's overhead outweighs what packing saves.
constexpr double worth_packing = 1 << 19;

/// A float32 matrix as BLAS takes it: its rows or its columns are contiguous, and do not overlap.
class BlasMatrix {
 public:
  explicit BlasMatrix(MatrixView<float> matrix)
      : copy_(has_rows(matrix) || has_rows(matrix.transposed())
                  ? 0
                  : matrix.rows * matrix.columns * std::int64_t{sizeof(float)}) {
    if (auto* copy = copy_.as<float>()) {
      matrix.copy_to(copy);
      matrix = {copy, matrix.rows, matrix.columns, matrix.columns, 1};
    } else if (!has_rows(matrix)) {
      matrix = matrix.transposed();
      transpose = 'T';
    }
    data = matrix.data;
    stride = matrix.rows == 1 ? matrix.columns : matrix.row_stride;
  }

  const float* data;
  std::int64_t stride;
  char transpose = 'N';

 private:
  static bool has_rows(MatrixView<float> matrix) {
    return (matrix.columns == 1 || matrix.column_stride == 1) &&
           (matrix.rows == 1 || matrix.row_stride >= matrix.columns);
  }

  Scratch copy_;
};

struct BatchedProduct {
  explicit BatchedProduct(const Request& request)
      : left(Batch::of_matrices(request.layout(0))),
        right(Batch::of_matrices(request.layout(1))),
        result(Batch::of_matrices(request.results[0])),
        multiply_adds(static_cast<double>(request.results[0].numel()) * left.columns) {
    if (!request.arguments[2].is_none()) {
      bias = Batch::of_vectors(request.layout(2), 0);
    }
  }

  template <typename T>
  MatrixView<T> result_item(std::byte* const* tensors, std::int64_t index) const {
    return result.item<T>(tensors[bias ? 3 : 2], index);
  }

  /// Sets each row of `target` to the bias, or to zero if there is none.
  template <typename T>
  void start(std::byte* const* tensors, MatrixView<T> target) const {
    if (bias) {
      bias->item<T>(tensors[2], 0).copy_to(target.data);
    } else {
      std::fill_n(target.data, target.columns, T{});
    }
    for (std::int64_t row = 1; row < target.rows; ++row) {
      std::copy_n(target.data, target.columns, &target(row, 0));
    }
  }

  Batch left;
  Batch right;
  Batch result;
  std::optional<Batch> bias;
  double multiply_adds;
};

void multiply_floats(const BatchedProduct& product, std::byte* const* tensors, std::int64_t index) {
  const MatrixView<float> result = product.result_item<float>(tensors, index);
  const BlasMatrix left(product.left.item<float>(tensors[0], index));
  const BlasMatrix right(product.right.item<float>(tensors[1], index));
  if (product.bias) {
    product.start(tensors, result);
  }
  check_dnnl(dnnl_sgemm(left.transpose, right.transpose, result.rows, result.columns,
                        product.left.columns, 1, left.data, left.stride, right.data, right.stride,
                        product.bias ? 1 : 0, result.data, result.columns));
}

/// Threads take whole matrices if there are enough of those, and otherwise oneDNN splits each.
PreparedCall prepare_floats(const BatchedProduct& product, int threads) {
  const std::int64_t count = product.result.count();
  const bool by_matrix = count % threads == 0 || count > 4 * std::int64_t{threads};
  return [=](std::byte* const* tensors) {
    split_among_threads(count, by_matrix ? threads : 1, [&](std::int64_t begin, std::int64_t end) {
      const ThreadCount within(by_matrix ? 1 : threads);
      for (std::int64_t index = begin; index < end; ++index) {
        multiply_floats(product, tensors, index);
      }
    });
  };
}

/// A float32 matrix times a constant one, which oneDNN packs into its own blocked layout.
PreparedCall prepare_packed(const Request& request, int threads) {
  DnnlOperands operands{request.arguments[0].to_tensor(), request.arguments[1].to_tensor(), {}};
  const Layout bias_row = contiguous_layout(DType::Float32, {1, operands.weight->sizes[1]});
  if (!request.arguments[2].is_none()) {
    operands.bias =
        make_tensor({DType::Float32, bias_row.sizes, {0, request.layout(2).strides[0]}}, nullptr);
  }

  const auto describe_primitive = [&](const auto& attributes, const dnnl::engine& engine) {
    const dnnl::matmul::desc operation(
        describe(contiguous_layout(DType::Float32, operands.input->sizes)),
        describe_any(operands.weight->sizes),
        operands.bias ? describe(bias_row) : dnnl::memory::desc(), describe(request.results[0]));
    return dnnl::matmul::primitive_desc(operation, attributes, engine);
  };
  return prepare_dnnl(operands, threads, request.weights, describe_primitive);
}

/// Threads take bands of rows, each small enough to stay in cache while it is multiplied.
template <typename T>
PreparedCall prepare_bands(const BatchedProduct& product, int available) {
  const int threads = threads_for(product.multiply_adds / 4, available);
  const std::int64_t rows = product.result.rows;
  const std::int64_t height = std::clamp<std::int64_t>((rows + threads - 1) / threads, 6, 192);
  const std::int64_t bands = (rows + height - 1) / height;

  return [=](std::byte* const* tensors) {
    const auto multiply_bands = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t task = begin; task < end; ++task) {
        const std::int64_t index = task / bands;
        const std::int64_t first = (task % bands) * height;
        const auto result = product.result_item<T>(tensors, index).some_rows(first, height);
        product.start(tensors, result);
        add_product(product.left.item<T>(tensors[0], index).some_rows(first, height),
                    product.right.item<T>(tensors[1], index), result.data);
      }
    };
    split_among_threads(product.result.count() * bands, threads, multiply_bands);
  };
}

}  // namespace

PreparedCall prepare_matmul(const Request& request) {
  if (const DType dtype = request.layout(0).dtype; element_size(dtype) == 2) {
    fail(ErrorKind::Unsupported, "prims::matmul takes {} only on the GPU", name_of(dtype));
  }
  const BatchedProduct product(request);
  switch (request.results[0].dtype) {
    case DType::Int64:
      return prepare_bands<std::uint64_t>(product, request.threads);  // Unsigned sums wrap.
    case DType::Float64:
      return prepare_bands<double>(product, request.threads);
    case DType::Complex128:
      return prepare_bands<std::complex<double>>(product, request.threads);
    default:
      break;
  }

  if (PreparedCall prepared = try_prepare_few_rows(request)) {
    return prepared;
  }
  const Tensor right = request.arguments[1].to_tensor();
  const int threads = threads_for(product.multiply_adds / 32, request.threads);
  const bool packs = right->storage && right->rank() == 2 && product.left.rows > 1 &&
                     product.right.columns > 1 && product.multiply_adds >= worth_packing;
  return packs ? prepare_packed(request, threads) : prepare_floats(product, threads);
}

}  // namespace taper::routines
