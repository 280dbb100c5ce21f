// Batched matrix products: which code multiplies each kind, and how threads share the work.

#include <algorithm>
#include <map>
#include <numeric>

#include <llvm/Support/MathExtras.h>

#include "backends/library/few_rows.h"
#include "backends/library/multiply.h"
#include "backends/library/onednn.h"
#include "backends/library/pieces.h"
#include "backends/library/workers.h"
#include "core/budget.h"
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

  /// Sets each row of `target`, which starts at that column, to the bias or else to zero.
  template <typename T>
  void start(std::byte* const* tensors, MatrixView<T> target, std::int64_t column = 0) const {
    if (bias) {
      bias->item<T>(tensors[2], 0).some_columns(column, target.columns).copy_to(target.data);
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

void multiply_floats(const BatchedProduct& product, std::byte* const* tensors, std::int64_t index,
                     Share rows, Share columns) {
  const MatrixView<float> result = product.result_item<float>(tensors, index)
                                       .some_rows(rows.begin, rows.size())
                                       .some_columns(columns.begin, columns.size());
  const BlasMatrix left(
      product.left.item<float>(tensors[0], index).some_rows(rows.begin, rows.size()));
  const BlasMatrix right(
      product.right.item<float>(tensors[1], index).some_columns(columns.begin, columns.size()));
  if (product.bias) {
    product.start(tensors, result, columns.begin);
  }
  check_dnnl(dnnl_sgemm(left.transpose, right.transpose, result.rows, result.columns,
                        product.left.columns, 1, left.data, left.stride, right.data, right.stride,
                        product.bias ? 1 : 0, result.data, product.result.columns));
}

/// Threads take whole matrices if there are enough of those. Otherwise each is cut into blocks,
/// as square as can be, since a block reads its rows of one operand and its columns of the other.
PreparedCall prepare_floats(const BatchedProduct& product, int threads) {
  const Batch& result = product.result;
  const std::int64_t pieces = piece_count(product.multiply_adds, threads);
  const bool by_matrix = result.count() % pieces == 0 || result.count() > 4 * pieces;
  std::int64_t blocks = by_matrix ? 1 : pieces / std::gcd(pieces, result.count());

  std::int64_t bands = 1;
  std::int64_t slabs = 1;
  for (std::int64_t factor = 2; blocks > 1; ++factor) {
    for (; blocks % factor == 0; blocks /= factor) {
      (result.rows / bands >= result.columns / slabs ? bands : slabs) *= factor;
    }
  }

  return [=, count = result.count() * bands * slabs](std::byte* const* tensors) {
    const std::int64_t shares = by_matrix ? pieces : count;
    parallel_for(shares, threads, [&](std::int64_t share) {
      const WithoutOpenmp alone;
      for (auto [block, end] = share_of(share, shares, count); block < end; ++block) {
        const Share rows = share_of(block / slabs % bands, bands, product.result.rows);
        const Share columns = share_of(block % slabs, slabs, product.result.columns, 16);
        if (rows.size() > 0 && columns.size() > 0) {
          multiply_floats(product, tensors, block / slabs / bands, rows, columns);
        }
      }
    });
  };
}

PreparedCall prepare_packed_piece(const DnnlOperands& operands, Holdings& holdings) {
  const auto dense = [](ShapeRef sizes) {
    return describe(contiguous_layout(DType::Float32, sizes));
  };
  const std::int64_t columns = operands.weight->sizes[1];
  const auto describe_primitive = [&](const auto& attributes, const dnnl::engine& engine) {
    const dnnl::matmul::desc operation(dense(operands.input->sizes),
                                       describe_any(operands.weight->sizes),
                                       operands.bias ? dense({1, columns}) : dnnl::memory::desc(),
                                       dense({operands.input->sizes[0], columns}));
    return dnnl::matmul::primitive_desc(operation, attributes, engine);
  };
  return prepare_dnnl(operands, holdings, describe_primitive);
}

/// A float32 matrix times a constant one, which oneDNN packs into its own blocked layout. With few
/// rows, the time goes into reading the weight, so each thread has a slab of that.
PreparedCall prepare_packed(const Request& request, const BatchedProduct& product, int threads) {
  constexpr std::int64_t min_band_rows = 24;
  const std::int64_t rows = product.result.rows;
  const std::int64_t columns = product.result.columns;
  const std::int64_t slabs = rows < min_band_rows * threads ? slab_count(columns, threads) : 1;
  const std::int64_t bands =
      std::min(llvm::divideCeilSigned(piece_count(product.multiply_adds, threads), slabs), rows);
  const Tensor bias_row = make_tensor(
      {DType::Float32, {1, columns}, {0, product.bias ? product.bias->column_stride : 0}}, nullptr);

  std::vector<Piece> pieces;
  std::map<std::pair<std::int64_t, std::int64_t>, PreparedCall> prepared;
  for (std::int64_t index = 0; index < bands * slabs; ++index) {
    const Share band = share_of(index / slabs, bands, rows);
    const Share slab = share_of(index % slabs, slabs, columns, slab_grain);
    const Part input = Part(request.arguments[0].to_tensor()).cut(0, band);
    const Part weight = Part(request.arguments[1].to_tensor()).cut(1, slab);
    const Part bias = Part(bias_row).cut(1, slab);

    PreparedCall& call = prepared[{band.size(), slab.begin}];
    if (!call) {
      call = prepare_packed_piece(
          {input.tensor(), weight.tensor(),
           product.bias ? std::optional(bias.tensor()) : std::nullopt, columns},
          request.holdings);
    }
    pieces.push_back(
        {call, input.offset, weight.offset, bias.offset, (band.begin * columns) + slab.begin});
  }
  return run_in_pieces(std::move(pieces), product.bias.has_value(), threads);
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
        check_budget();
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
  return packs ? prepare_packed(request, product, threads) : prepare_floats(product, threads);
}

}  // namespace taper::routines
