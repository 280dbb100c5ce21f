#include "core/composite.h"

#include <array>
#include <utility>

#include "core/error.h"
#include "core/value.h"

namespace taper {

std::string_view name_of(Family family) {
  constexpr auto names =
      std::to_array<std::string_view>({"dense", "sparse", "nested", "quantised"});
  return names.at(static_cast<std::size_t>(family));
}

TensorKind composite_kind(std::int64_t number) {
  if (number < 1 || number > static_cast<std::int64_t>(TensorKind::Quantized)) {
    fail("{} is not a kind of composite tensor", number);
  }
  return static_cast<TensorKind>(number);
}

Tensor make_composite(TensorKind kind, ShapeRef sizes, Value parts) {
  check_sizes(sizes);
  if (parts.to_list().empty()) {
    fail("a {} tensor needs values", name_of(family_of(kind)));
  }
  for (const Value& part : items_of(parts)) {
    require_dense(tensor_of(part.to_tensor()));
  }
  const TensorImpl& values = tensor_of(items_of(parts).front());
  Tensor tensor = make_tensor({values.dtype, Shape(sizes), Shape(sizes.size(), 0)},
                              std::make_shared<Storage>(Storage{.device = values.device}));
  tensor->kind = kind;
  tensor->parts = std::move(parts);
  return tensor;
}

void require_dense(const TensorImpl& tensor) {
  constexpr auto remedies = std::to_array<std::string_view>(
      {"", "to_dense()", "to_padded_tensor() or unbind()", "dequantize()"});
  if (const Family family = family_of(tensor.kind); family != Family::Dense) {
    fail("the elements of a {} tensor cannot be read where they lie: call {} first",
         name_of(family), remedies.at(static_cast<std::size_t>(family)));
  }
}

}  // namespace taper
