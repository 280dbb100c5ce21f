// Products by their definitions, in plain loops at double precision. The reference backend runs
// these, and so does the CPU backend for what `backends/products/` does not take.

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numeric>
#include <vector>

#include <llvm/Support/MathExtras.h>

#include "backends/library/routines.h"
#include "core/budget.h"
#include "core/device.h"

namespace taper::routines {
namespace {

template <typename T>
class Elements {
 public:
  /// Empty for None.
  Elements(const Value& argument, std::byte* const*& addresses) {
    if (argument.is_none()) {
      return;
    }
    const Tensor tensor = tensor_at(tensor_of(argument), *addresses++);
    check_budget(tensor.numel() * sizeof(T));
    sizes = tensor->sizes;
    strides_ = contiguous_layout(tensor->dtype, sizes).strides;
    for_each_element(tensor, [&](const std::byte* address) {
      const Value element = load_element(tensor->dtype, address);
      if constexpr (std::is_integral_v<T>) {
        values.push_back(element.to_int());
      } else if constexpr (std::is_same_v<T, double>) {
        values.push_back(element.to_float());
      } else {
        values.push_back(element.to_complex());
      }
    });
  }

  /// The index may leave out the last axes.
  const T* at(ShapeRef index) const {
    return values.data() + offset_of(index, ShapeRef(strides_).take_front(index.size()));
  }

  Shape sizes;
  std::vector<T> values;  ///< Row-major.

 private:
  Shape strides_;
};

void store_at(const Layout& result, std::byte* data, ShapeRef index, const Value& value) {
  store_element(result.dtype,
                data + (offset_of(index, result.strides) * element_size(result.dtype)), value);
}

// For a result of int32, the factors hold four uint8 and four int8.
template <typename T>
T term_for(const Layout& result, T left, T right) {
  if constexpr (std::is_arithmetic_v<T>) {
    if (result.dtype == DType::Int32) {
      const auto first = static_cast<std::int64_t>(left);
      const auto second = static_cast<std::int64_t>(right);
      std::int64_t sum = 0;
      for (int shift = 0; shift < 32; shift += 8) {
        sum += ((first >> shift) & 0xFF) * llvm::SignExtend64<8>(second >> shift);
      }
      return static_cast<T>(sum);
    }
  }
  return left * right;
}

template <typename T>
void multiply_by_definition(llvm::ArrayRef<Value> arguments, const Layout& result,
                            std::byte* const* addresses) {
  const Elements<T> left(arguments[0], addresses);
  const Elements<T> right(arguments[1], addresses);
  const Elements<T> bias(arguments[2], addresses);
  for_each_index(ShapeRef(result.sizes).drop_back(), [&](ShapeRef row) {
    check_budget();
    std::vector<T> sums = bias.values;
    sums.resize(result.sizes.back());
    const T* factors = left.at(row);
    const T* others = right.at(row.drop_back());
    for (std::int64_t inner = 0; inner < left.sizes.back(); ++inner) {
      for (T& sum : sums) {
        sum += term_for(result, factors[inner], *others++);
      }
    }
    Shape index(row);
    index.push_back(0);
    for (const T& sum : sums) {
      store_at(result, *addresses, index, sum);
      ++index.back();
    }
  });
}

// The element of the input that a tap of the kernel brings to a position of the result, or -1.
std::int64_t input_offset(const ConvolutionArguments& call, ShapeRef position, ShapeRef tap) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < tap.size(); ++axis) {
    const std::int64_t shift = (tap[axis] * call.dilation[axis]) - call.padding_before[axis];
    const std::int64_t stride = call.stride[axis];
    const std::int64_t index = !call.transposed ? (position[axis] * stride) + shift
                               : (position[axis] - shift) % stride == 0
                                   ? (position[axis] - shift) / stride
                                   : -1;
    if (index < 0 || index >= call.input->sizes[axis + 2]) {
      return -1;
    }
    offset = (offset * call.input->sizes[axis + 2]) + index;
  }
  return offset;
}

void convolve_by_definition(llvm::ArrayRef<Value> arguments, const Layout& result,
                            std::byte* const* addresses) {
  const ConvolutionArguments call(arguments);
  const Elements<double> input(arguments[0], addresses);
  const Elements<double> weight(arguments[1], addresses);
  const Elements<double> bias(arguments[2], addresses);
  const std::int64_t inputs = input.sizes[1] / call.groups;
  const std::int64_t outputs = result.sizes[1] / call.groups;
  const std::int64_t plane = input.at({0, 1}) - input.at({});
  const std::int64_t next_input =
      weight.at(call.transposed ? Shape{1} : Shape{0, 1}) - weight.at({});

  for_each_index(ShapeRef(result.sizes).drop_front(2), [&](ShapeRef position) {
    check_budget();
    Shape offsets;
    for_each_index(ShapeRef(weight.sizes).drop_front(2),
                   [&](ShapeRef tap) { offsets.push_back(input_offset(call, position, tap)); });
    for_each_index(ShapeRef(result.sizes).take_front(2), [&](ShapeRef outer) {
      const auto [group, output] = std::div(outer[1], outputs);
      const double* elements = input.at({outer[0], group * inputs});
      const double* factors =
          weight.at(call.transposed ? Shape{group * inputs, output} : Shape{outer[1]});
      double sum = bias.values.empty() ? 0 : bias.values[outer[1]];
      for (const auto [tap, offset] : llvm::enumerate(offsets)) {
        for (std::int64_t channel = 0; channel < inputs && offset >= 0; ++channel) {
          sum += term_for(result, elements[(channel * plane) + offset],
                          factors[(channel * next_input) + tap]);
        }
      }
      Shape index(outer);
      llvm::append_range(index, position);
      store_at(result, *addresses, index, sum);
    });
  });
}

void attend_by_definition(llvm::ArrayRef<Value> arguments, const Layout& result,
                          std::byte* const* addresses) {
  const Elements<double> query(arguments[0], addresses);
  const Elements<double> key(arguments[1], addresses);
  const Elements<double> value(arguments[2], addresses);
  const Elements<double> scale(arguments[3], addresses);
  const Elements<double> mask(arguments[4], addresses);
  constexpr double lowest = -std::numeric_limits<double>::infinity();

  for_each_index(ShapeRef(result.sizes).drop_back(), [&](ShapeRef row) {
    check_budget();
    const std::int64_t head = row[1] / (query.sizes[1] / key.sizes[1]);
    std::vector<double> weights(arguments[5].to_bool() ? std::min(row[2] + 1, key.sizes[2])
                                                       : key.sizes[2]);
    double largest = lowest;
    for (auto&& [index, weight] : llvm::enumerate(weights)) {
      const double* other = key.at({row[0], head, static_cast<std::int64_t>(index)});
      weight =
          std::inner_product(other, other + key.sizes[3], query.at(row), 0.0) * scale.values[0];
      weight += mask.values.empty() ? 0 : mask.at(row)[index];
      largest = std::max(largest, weight);
    }
    double total = 0;
    for (double& weight : weights) {
      total += weight = std::exp(weight - (largest == lowest ? 0 : largest));
    }
    for (std::int64_t column = 0; column < result.sizes[3]; ++column) {
      const double* values = value.at({row[0], head, 0, column});
      double sum = 0;
      for (const auto [index, weight] : llvm::enumerate(weights)) {
        sum += weight * values[index * result.sizes[3]];
      }
      store_at(result, *addresses, {row[0], row[1], row[2], column},
               total == 0 ? sum : sum / total);
    }
  });
}

using Definition = void (*)(llvm::ArrayRef<Value>, const Layout&, std::byte* const*);

PreparedCall prepare_definition(Definition definition, const Request& request) {
  return [definition, arguments = request.arguments.vec(), result = request.results[0]](
             std::byte* const* addresses) { definition(arguments, result, addresses); };
}

}  // namespace

PreparedCall prepare_matmul(const Request& request) {
  const DType dtype = request.results[0].dtype;
  return prepare_definition(is_complex(dtype) ? multiply_by_definition<std::complex<double>>
                            : is_floating(dtype)
                                ? multiply_by_definition<double>
                                : multiply_by_definition<std::uint64_t>,  // It wraps.
                            request);
}

PreparedCall prepare_convolution(const Request& request) {
  return prepare_definition(convolve_by_definition, request);
}

PreparedCall prepare_attention(const Request& request) {
  return prepare_definition(attend_by_definition, request);
}

}  // namespace taper::routines
