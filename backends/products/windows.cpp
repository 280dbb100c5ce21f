#include "backends/products/windows.h"

#include <algorithm>
#include <cstring>

#include <llvm/Support/MathExtras.h>

#include "backends/library/workers.h"

namespace taper::products {

Triple spatial(ShapeRef values, std::int64_t absent) {
  Triple all = {absent, absent, absent};
  std::ranges::copy(values, all.end() - values.size());
  return all;
}

Geometry::Geometry(const ConvolutionArguments& call)
    : kernel(spatial(ShapeRef(call.weight->sizes).drop_front(2), 1)),
      stride(spatial(call.stride, 1)),
      padding(spatial(call.padding_before, 0)),
      dilation(spatial(call.dilation, 1)),
      groups(call.groups),
      inputs(call.weight->sizes[1]),
      outputs(call.weight->sizes[0] / call.groups) {}

// Where the taps lie between the inputs, one transposition of them all is quicker than a strided
// copy of each.
void for_each_tap(const Operand& weight, Share inputs, Share outputs,
                  llvm::function_ref<void(std::int64_t, Matrix)> visit) {
  const ShapeRef kernel = weight.sizes.drop_front(2);
  const ShapeRef steps = weight.strides.drop_front(2);
  const std::int64_t size = weight.element_size;
  const Matrix first =
      Matrix{weight.data, weight.step(1), weight.step(0)}.from(inputs.begin, outputs.begin);
  std::int64_t taps = 1;
  bool is_dense = true;
  for (std::size_t axis = kernel.size(); axis-- > 0; taps *= kernel[axis]) {
    is_dense = is_dense && (kernel[axis] == 1 || steps[axis] == taps);
  }

  if (taps > 1 && is_dense && weight.strides[1] == taps) {
    const std::int64_t row = outputs.size() * size;
    const routines::Scratch copy(inputs.size() * taps * row);
    copy_matrix({first.data, size, first.column_stride}, inputs.size() * taps, outputs.size(), size,
                copy.as<std::byte>(), row);
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      visit(tap, {copy.as<std::byte>() + (tap * row), taps * row, size});
    }
    return;
  }
  std::int64_t tap = 0;
  for_each_index(kernel, [&](ShapeRef index) {
    visit(tap++,
          {first.data + (offset_of(index, steps) * size), first.row_stride, first.column_stride});
  });
}

Windows::Windows(const Geometry& geometry, const Operand& input, const Operand& result,
                 const std::byte* zeros, bool may_join)
    : geometry_(geometry),
      input_(input),
      zeros_(zeros),
      input_sizes_(spatial(input.sizes.drop_front(2), 1)),
      steps_(spatial(input.strides.drop_front(2), 0)),
      result_sizes_(spatial(result.sizes.drop_front(2), 1)),
      joined_(may_join && steps_[2] * geometry.dilation[2] == geometry.inputs &&
                      geometry.dilation[2] == 1
                  ? geometry.kernel[2]
                  : 1) {
  for (std::int64_t& step : steps_) {
    step *= input.element_size;
  }
}

std::int64_t Windows::bytes_per_row() const {
  return segments() *
         (std::int64_t{sizeof(void*)} + (joined_ > 1 ? length() * input_.element_size : 0));
}

const std::byte* const* Windows::point_at(Share rows, std::byte* room) const {
  auto* const table = reinterpret_cast<const std::byte**>(room);
  std::byte* spare = room + (segments() * rows.size() * sizeof(void*));
  const auto input_index = [&](int axis, std::int64_t position, std::int64_t tap) {
    const std::int64_t index = (position * geometry_.stride[axis]) +
                               (tap * geometry_.dilation[axis]) - geometry_.padding[axis];
    return index < input_sizes_[axis] ? index : -1;
  };

  for (std::int64_t row = rows.begin; row < rows.end;) {
    const auto [line, first] = std::div(row, result_sizes_[2]);
    const auto [plane, y] = std::div(line, result_sizes_[1]);
    const auto [image, z] = std::div(plane, result_sizes_[0]);
    const Share columns{first, std::min(result_sizes_[2], first + rows.end - row)};
    const std::byte** pointers = table + (row - rows.begin);
    for (std::int64_t tap_z = 0; tap_z < geometry_.kernel[0]; ++tap_z) {
      for (std::int64_t tap_y = 0; tap_y < geometry_.kernel[1]; ++tap_y) {
        const std::int64_t input_z = input_index(0, z, tap_z);
        const std::int64_t input_y = input_index(1, y, tap_y);
        for (std::int64_t tap = 0; tap < geometry_.kernel[2];
             tap += joined_, pointers += rows.size()) {
          if (input_z < 0 || input_y < 0) {
            std::fill_n(pointers, columns.size(), zeros_);
          } else {
            point_along_line(input_.data + (image * input_.step(0)) + (input_z * steps_[0]) +
                                 (input_y * steps_[1]),
                             tap, columns, pointers, spare);
          }
        }
      }
    }
    row += columns.size();
  }
  return table;
}

[[gnu::always_inline]] inline void Windows::point_along_line(const std::byte* line,
                                                             std::int64_t tap, Share columns,
                                                             const std::byte** pointers,
                                                             std::byte*& spare) const {
  const std::int64_t stride = geometry_.stride[2];
  const std::int64_t step = steps_[2];
  const std::int64_t size = input_sizes_[2];
  const auto at_edge = [&](std::int64_t index) -> const std::byte* {
    const Share inside{std::max<std::int64_t>(index, 0), std::min(index + joined_, size)};
    if (inside.size() <= 0) {
      return zeros_;
    }
    std::memset(spare, 0, joined_ * step);
    std::memcpy(spare + ((inside.begin - index) * step), line + (inside.begin * step),
                inside.size() * step);
    return std::exchange(spare, spare + (joined_ * step));
  };

  const std::int64_t start =
      (columns.begin * stride) + (tap * geometry_.dilation[2]) - geometry_.padding[2];
  Share whole{0, columns.size()};
  for (; whole.size() > 0 && start + (whole.begin * stride) < 0; ++whole.begin) {
    pointers[whole.begin] = at_edge(start + (whole.begin * stride));
  }
  for (; whole.size() > 0 && start + ((whole.end - 1) * stride) + joined_ > size; --whole.end) {
    pointers[whole.end - 1] = at_edge(start + ((whole.end - 1) * stride));
  }
  std::int64_t offset = (start + (whole.begin * stride)) * step;
#pragma GCC unroll 4
  for (std::int64_t column = whole.begin; column < whole.end; ++column, offset += stride * step) {
    pointers[column] = line + offset;
  }
}

}  // namespace taper::products
