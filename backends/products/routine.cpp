#include "backends/products/routine.h"

#include "core/dtype.h"

namespace taper::products {

Matrix Operand::item(std::int64_t index) const {
  Matrix matrix{data, step(rank() - 2), step(rank() - 1)};
  for (std::size_t axis = rank() - 2; index > 0; index /= sizes[axis]) {
    --axis;
    matrix.data += (index % sizes[axis]) * step(axis);
  }
  return matrix;
}

Operand operand_of(const TensorImpl& constant) {
  return {constant.data(), constant.sizes, constant.strides, element_size(constant.dtype)};
}

std::unique_ptr<Routine> make_routine(taper::Routine routine, const Request& request) {
  return routine == taper::Routine::Matmul        ? make_matmul(request)
         : routine == taper::Routine::Convolution ? make_convolution(request)
                                                  : make_attention(request);
}

}  // namespace taper::products
