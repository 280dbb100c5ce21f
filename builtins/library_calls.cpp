#include "builtins/library_calls.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <tuple>

#include "core/dtype.h"
#include "core/error.h"
#include "core/tensor.h"
#include "core/value.h"

namespace taper {
namespace {

using Arguments = const RoutineArguments&;
using Layouts = std::vector<SizedLayout>;

/// The axes of a tensor in row-major order.
Shape all_axes(std::size_t rank) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

void require_dtype(const SizedLayout& tensor, llvm::ArrayRef<DType> dtypes) {
  if (!llvm::is_contained(dtypes, tensor.dtype)) {
    fail("tensors of dtype {} are not supported here", name_of(tensor.dtype));
  }
}

void require_shape(const SizedLayout& tensor, SizesRef sizes) {
  if (!equal_sizes(tensor.sizes, sizes)) {
    fail("expected a tensor of shape {}, but got {}", format_shape(sizes),
         format_shape(tensor.sizes));
  }
}

void require_rank(const SizedLayout& tensor, std::size_t least) {
  if (tensor.rank() < least) {
    fail("expected at least {} dimensions, but got shape {}", least, format_shape(tensor.sizes));
  }
}

/// A tensor seen as a batch of matrices.
struct Matrices {
  Matrices(const SizedLayout& tensor, llvm::ArrayRef<DType> dtypes) : dtype(tensor.dtype) {
    require_rank(tensor, 2);
    require_dtype(tensor, dtypes);
    batch = tensor.sizes;
    columns = batch.pop_back_val();
    rows = batch.pop_back_val();
  }

  /// The batch sizes, then `inner`.
  Sizes sizes(SizesRef inner) const {
    Sizes all = batch;
    all.append(inner.begin(), inner.end());
    return all;
  }

  /// The same batch of column-major matrices, which is what factorisations work on.
  SizedLayout column_major(Size new_rows, Size new_columns) const {
    Shape order = all_axes(batch.size() + 2);
    std::swap(order[batch.size()], order.back());
    return ordered_sized_layout(dtype, sizes({new_rows, new_columns}), order);
  }

  DType dtype;
  Sizes batch;
  Size rows = 0;
  Size columns = 0;
};

constexpr std::array factorisable = {DType::Float32, DType::Float64, DType::Complex128};

Matrices square_matrices(const SizedLayout& tensor) {
  Matrices matrices(tensor, factorisable);
  require_shape(tensor, matrices.sizes({matrices.rows, matrices.rows}));
  return matrices;
}

void require_bias(const SizedLayout& bias, DType dtype, Size size) {
  require_dtype(bias, dtype);
  require_shape(bias, size);
}

// An int32 factor holds four bytes, which are unsigned on the left and signed on the right.
Layouts matmul_results(Arguments arguments) {
  const Matrices left(arguments.layouts[0],
                      {DType::Int32, DType::Int64, DType::Float16, DType::BFloat16, DType::Float32,
                       DType::Float64, DType::Complex128});
  const Matrices right(arguments.layouts[1],
                       left.dtype == DType::Float32
                           ? std::vector{DType::Float32, DType::Float16, DType::BFloat16}
                           : std::vector{left.dtype});
  require_shape(arguments.layouts[1], left.sizes({left.columns, right.columns}));
  if (left.columns == 0) {
    fail("cannot multiply matrices whose inner size is 0");
  }
  if (!arguments.values[2].is_none()) {
    require_bias(arguments.layouts[2], left.dtype, right.columns);
  }
  return {contiguous_sized_layout(left.dtype, left.sizes({left.rows, right.columns}))};
}

Layouts wide_matmul_results(Arguments arguments) {
  require_dtype(arguments.layouts[0], {DType::Float16, DType::BFloat16});
  Layouts results = matmul_results({{{}, {}, {}}, arguments.layouts});
  results[0].dtype = DType::Float32;
  return results;
}

/// The size of a convolution's result along one spatial axis.
Size convolved_size(const ConvolutionArguments& call, std::size_t axis, Size size) {
  const std::int64_t kernel = call.weight->sizes[axis + 2];
  const std::int64_t stride = call.stride[axis];
  const std::int64_t before = call.padding_before[axis];
  const std::int64_t after = call.padding_after[axis];
  const std::int64_t dilation = call.dilation[axis];

  // So that no position overflows.
  constexpr std::int64_t limit = std::numeric_limits<std::int32_t>::max();
  if (size < 1 || std::min({kernel, stride, dilation}) < 1 || std::min(before, after) < 0 ||
      std::max({kernel, stride, dilation, before, after}) > limit) {
    fail("invalid size {}, kernel size {}, stride {}, dilation {} or padding ({}, {})",
         size.example(), kernel, stride, dilation, before, after);
  }

  const std::int64_t reach = (dilation * (kernel - 1)) + 1;
  const Size room = size + before + after - reach;
  const Size spread = ((size - 1) * stride) + reach - before - after;
  const Size result = call.transposed ? spread : (room + stride) / stride;
  if (result < 1 || reach > limit || result > limit || size + before + after > limit) {
    fail("cannot convolve {} elements with a kernel that spans {}", size.example(), reach);
  }
  return result;
}

Layouts convolution_results(Arguments arguments) {
  const ConvolutionArguments call(arguments.values);
  const DType dtype = arguments.layouts[0].dtype;
  require_dtype(arguments.layouts[0], {DType::Int32, DType::Float32, DType::Float64});
  require_dtype(arguments.layouts[1], dtype);

  const std::size_t axes = call.stride.size();
  if (axes < 1 || axes > 3 ||
      !llvm::all_equal({axes, call.input->rank() - 2, call.weight->rank() - 2, call.dilation.size(),
                        call.padding_before.size(), call.padding_after.size()})) {
    fail("the input, weight, stride, padding and dilation must agree on 1 to 3 spatial dimensions");
  }

  const Sizes& input = arguments.layouts[0].sizes;
  const Shape weight = arguments.layouts[1].pin().sizes;
  if (call.groups < 1 || call.weight->numel() == 0 || weight[0] % call.groups != 0 ||
      input[1].pin() != (call.transposed ? weight[0] : weight[1] * call.groups)) {
    fail("a weight of shape {} in {} groups does not fit an input of shape {}",
         format_shape(weight), call.groups, format_shape(input));
  }

  Sizes sizes = {input[0], call.transposed ? weight[1] * call.groups : weight[0]};
  for (std::size_t axis = 0; axis < axes; ++axis) {
    sizes.push_back(convolved_size(call, axis, input[axis + 2]));
  }
  if (call.bias) {
    require_bias(arguments.layouts[2], dtype, sizes[1]);
  }

  Shape channels_last = all_axes(sizes.size());
  std::rotate(channels_last.begin() + 1, channels_last.begin() + 2, channels_last.end());
  return {ordered_sized_layout(dtype, sizes, channels_last)};
}

Layouts attention_results(Arguments arguments) {
  const auto& [query, key, value, scale, mask] =
      std::tie(arguments.layouts[0], arguments.layouts[1], arguments.layouts[2],
               arguments.layouts[3], arguments.layouts[4]);
  require_dtype(query, {DType::Float32, DType::Float64});
  for (const SizedLayout* each : {&query, &key, &value}) {
    require_dtype(*each, query.dtype);
    if (each->rank() != 4 || each->is_empty()) {
      fail("expected four dimensions, none of size 0, but got shape {}", format_shape(each->sizes));
    }
  }
  const Sizes& sizes = query.sizes;
  require_shape(key, {sizes[0], key.sizes[1], key.sizes[2], sizes[3]});
  require_shape(value, {sizes[0], key.sizes[1], key.sizes[2], value.sizes[3]});
  if (!equal(sizes[1], key.sizes[1]) && sizes[1].pin() % key.sizes[1].pin() != 0) {
    fail("cannot share {} key heads among {} queries", key.sizes[1], sizes[1]);
  }
  require_dtype(scale, DType::Float64);
  require_shape(scale, {});
  if (!arguments.values[4].is_none()) {
    require_dtype(mask, query.dtype);
    require_shape(mask, {sizes[0], sizes[1], sizes[2], key.sizes[2]});
    if (key.sizes[2] != 1 && !equal(mask.strides[3], 1)) {
      fail("the rows of the mask must be dense");
    }
  }
  return {ordered_sized_layout(query.dtype, {sizes[0], sizes[1], sizes[2], value.sizes[3]},
                               arguments.values[6].to_bool() ? Shape{0, 2, 1, 3} : all_axes(4))};
}

Layouts fft_results(Arguments arguments) {
  const SizedLayout& signal = arguments.layouts[0];
  require_rank(signal, 1);
  require_dtype(signal, {DType::Float32, DType::Float64, DType::Complex64, DType::Complex128});

  Sizes sizes = signal.sizes;
  if (sizes.back() == 0) {
    fail("cannot transform a signal of length 0");
  }
  if (!is_complex(signal.dtype)) {
    sizes.back() = (sizes.back() / 2) + 1;
  }
  return {contiguous_sized_layout(promote_types(signal.dtype, DType::Complex64), sizes)};
}

Layouts argsort_results(Arguments arguments) {
  const SizedLayout& keys = arguments.layouts[0];
  const std::int64_t dim = arguments.values[1].to_int();
  if (is_complex(keys.dtype)) {
    fail("tensors of dtype {} have no order", name_of(keys.dtype));
  }
  if (dim < 0 || dim >= std::max<std::int64_t>(std::ssize(keys.sizes), 1)) {
    fail("dimension {} is out of range for shape {}", dim, format_shape(keys.sizes));
  }
  return {contiguous_sized_layout(DType::Int64, keys.sizes)};
}

Layouts select_ranks_results(Arguments arguments) {
  const SizedLayout& ranks = arguments.layouts[3];
  require_rank(arguments.layouts[0], 1);
  Sizes sizes = argsort_results(arguments)[0].sizes;
  require_rank(ranks, sizes.size());
  require_dtype(ranks, DType::Int64);
  sizes[arguments.values[1].to_int()] = ranks.sizes[arguments.values[1].to_int()];
  require_shape(ranks, sizes);
  return {contiguous_sized_layout(DType::Int64, sizes)};
}

Layouts lu_results(Arguments arguments) {
  const Matrices a(arguments.layouts[0], factorisable);
  return {a.column_major(a.rows, a.columns),
          contiguous_sized_layout(DType::Int32, a.sizes(std::min(a.rows, a.columns)))};
}

Layouts pivot_order_results(Arguments arguments) {
  const SizedLayout& pivots = arguments.layouts[0];
  require_rank(pivots, 1);
  require_dtype(pivots, DType::Int32);

  Sizes sizes = pivots.sizes;
  const std::int64_t rows = arguments.values[1].to_int();
  if (sizes.back() > rows) {
    fail("{} pivots are too many for {} rows", sizes.back().example(), rows);
  }
  sizes.back() = rows;
  return {contiguous_sized_layout(DType::Int64, sizes)};
}

Layouts solve_triangular_results(Arguments arguments) {
  const Matrices a = square_matrices(arguments.layouts[0]);
  const Matrices b(arguments.layouts[1], a.dtype);
  require_shape(arguments.layouts[1], a.sizes({a.rows, b.columns}));
  return {b.column_major(b.rows, b.columns)};
}

Layouts cholesky_results(Arguments arguments) {
  const Matrices a = square_matrices(arguments.layouts[0]);
  return {a.column_major(a.rows, a.rows), contiguous_sized_layout(DType::Int32, a.batch)};
}

Layouts ldl_results(Arguments arguments) {
  const Matrices a = square_matrices(arguments.layouts[0]);
  return {a.column_major(a.rows, a.rows), contiguous_sized_layout(DType::Int32, a.sizes(a.rows)),
          contiguous_sized_layout(DType::Int32, a.batch)};
}

Layouts ldl_solve_results(Arguments arguments) {
  const Matrices a = square_matrices(arguments.layouts[0]);
  require_dtype(arguments.layouts[1], DType::Int32);
  require_shape(arguments.layouts[1], a.sizes(a.rows));
  return solve_triangular_results({{}, {arguments.layouts[0], arguments.layouts[2]}});
}

Layouts reflectors_results(Arguments arguments) {
  const Matrices a(arguments.layouts[0], factorisable);
  return {a.column_major(a.rows, a.columns),
          contiguous_sized_layout(a.dtype, a.sizes(std::min(a.rows, a.columns)))};
}

Layouts eig_results(Arguments arguments) {
  Matrices a = square_matrices(arguments.layouts[0]);
  a.dtype = promote_types(a.dtype, DType::Complex64);
  return {contiguous_sized_layout(a.dtype, a.sizes(a.rows)),
          a.column_major(a.rows, arguments.values[1].to_bool() ? a.rows : 0)};
}

Layouts qr_results(Arguments arguments) {
  const Matrices a(arguments.layouts[0], factorisable);
  const std::int64_t columns = arguments.values[1].to_int();
  if (columns > a.rows) {
    fail("Q cannot have {} columns and {} rows", columns, a.rows.example());
  }
  return {a.column_major(a.rows, columns), a.column_major(a.rows, a.columns)};
}

Layouts eigh_results(Arguments arguments) {
  const Matrices a = square_matrices(arguments.layouts[0]);
  return {contiguous_sized_layout(real_dtype(a.dtype), a.sizes(a.rows)),
          a.column_major(a.rows, arguments.values[1].to_bool() ? a.rows : 0)};
}

Layouts svd_results(Arguments arguments) {
  const Matrices a = square_matrices(arguments.layouts[0]);
  const SizedLayout vectors = a.column_major(a.rows, arguments.values[1].to_bool() ? a.rows : 0);
  return {vectors, contiguous_sized_layout(real_dtype(a.dtype), a.sizes(a.rows)), vectors};
}

constexpr auto library_call_rows = std::to_array<LibraryCall>({
    {Routine::Matmul, "prims::matmul(Tensor self, Tensor other, Tensor? bias) -> Tensor",
     matmul_results},
    {Routine::Matmul, "prims::wide_matmul(Tensor self, Tensor other) -> Tensor",
     wide_matmul_results},
    {Routine::Convolution,
     "prims::convolution(Tensor input, Tensor weight, Tensor? bias, int[] stride, "
     "int[] padding_before, int[] padding_after, int[] dilation, bool transposed, int groups) "
     "-> Tensor",
     convolution_results},
    {Routine::Attention,
     "prims::attention(Tensor query, Tensor key, Tensor value, Tensor scale, Tensor? mask, "
     "bool is_causal, bool interleaves_heads) -> Tensor",
     attention_results},
    {Routine::Fft, "prims::fft(Tensor self, bool inverse) -> Tensor", fft_results},
    {Routine::Argsort, "prims::argsort(Tensor self, int dim, bool descending) -> Tensor",
     argsort_results},
    {Routine::Argsort,
     "prims::select_ranks(Tensor self, int dim, bool descending, Tensor ranks) -> Tensor",
     select_ranks_results},
    {Routine::Lu, "prims::lu(Tensor self) -> (Tensor, Tensor)", lu_results},
    {Routine::PivotOrder, "prims::pivot_order(Tensor pivots, int rows) -> Tensor",
     pivot_order_results},
    {Routine::SolveTriangular,
     "prims::solve_triangular(Tensor self, Tensor other, bool upper, bool unitriangular) -> Tensor",
     solve_triangular_results},
    {Routine::Cholesky, "prims::cholesky(Tensor self) -> (Tensor, Tensor)", cholesky_results},
    {Routine::Ldl, "prims::ldl(Tensor self, bool hermitian) -> (Tensor, Tensor, Tensor)",
     ldl_results},
    {Routine::LdlSolve,
     "prims::ldl_solve(Tensor self, Tensor pivots, Tensor other, bool hermitian) -> Tensor",
     ldl_solve_results},
    {Routine::Reflectors, "prims::reflectors(Tensor self) -> (Tensor, Tensor)", reflectors_results},
    {Routine::Eig, "prims::eig(Tensor self, bool vectors) -> (Tensor, Tensor)", eig_results},
    {Routine::Qr, "prims::qr(Tensor self, int columns) -> (Tensor, Tensor)", qr_results},
    {Routine::Eigh, "prims::eigh(Tensor self, bool vectors) -> (Tensor, Tensor)", eigh_results},
    {Routine::Svd, "prims::svd(Tensor self, bool vectors) -> (Tensor, Tensor, Tensor)",
     svd_results},
});

}  // namespace

llvm::ArrayRef<LibraryCall> library_calls() {
  return library_call_rows;
}

std::vector<SizedLayout> LibraryCall::result_layouts(const RoutineArguments& arguments) const {
  if (external == nullptr) {
    return results(arguments);
  }
  // A meta function sees plain sizes.
  llvm::for_each(arguments.layouts, std::mem_fn(&SizedLayout::pin));
  std::vector<SizedLayout> layouts;
  std::ranges::transform(external->results(arguments.values), std::back_inserter(layouts), sized);
  return layouts;
}

ConvolutionArguments::ConvolutionArguments(llvm::ArrayRef<Value> arguments)
    : input(arguments[0].to_tensor()),
      weight(arguments[1].to_tensor()),
      bias(arguments[2].is_none() ? std::nullopt : std::optional(arguments[2].to_tensor())),
      stride(to_shape(arguments[3])),
      padding_before(to_shape(arguments[4])),
      padding_after(to_shape(arguments[5])),
      dilation(to_shape(arguments[6])),
      transposed(arguments[7].to_bool()),
      groups(arguments[8].to_int()) {}

}  // namespace taper
