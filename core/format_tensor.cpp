// Tensors as PyTorch prints them with its default options.

#include <algorithm>
#include <cmath>
#include <vector>

#include <llvm/ADT/STLExtras.h>

#include "core/budget.h"
#include "core/composite.h"
#include "core/error.h"
#include "core/format.h"
#include "core/tensor.h"

namespace taper {
namespace {

constexpr std::string_view tensor_opening = "tensor(";
constexpr std::int64_t line_width = 80;
constexpr std::int64_t most_shown_whole = 1000;
constexpr std::int64_t edge_items = 3;

/// One notation and one width for a set of real numbers.
class NumberStyle {
 public:
  explicit NumberStyle(const std::vector<Value>& numbers) {
    std::vector<double> telling;  // Zeros and non-finite numbers print in any notation.
    for (const Value& number : numbers) {
      if (number.kind() != Value::Kind::Float) {
        width_ = std::max(width_, repr(number).size());
      } else if (std::isfinite(number.to_float()) && number.to_float() != 0) {
        telling.push_back(number.to_float());
      }
    }
    choose_notation(telling);
    for (const double number : telling) {
      width_ = std::max(width_, digits(number).size());
    }
  }

  std::size_t width() const { return width_; }

  std::string digits(const Value& number) const {
    if (number.kind() != Value::Kind::Float || !std::isfinite(number.to_float())) {
      return repr(number);
    }
    if (is_scientific_) {
      return fmt::format("{:.4e}", number.to_float());
    }
    return is_whole_ ? fmt::format("{:.0f}.", number.to_float())
                     : fmt::format("{:.4f}", number.to_float());
  }

  std::string aligned(const Value& number) const {
    return fmt::format("{:>{}}", digits(number), width_);
  }

 private:
  void choose_notation(const std::vector<double>& numbers) {
    double smallest = HUGE_VAL;
    double largest = 0;
    for (const double number : numbers) {
      smallest = std::min(smallest, std::abs(number));
      largest = std::max(largest, std::abs(number));
      is_whole_ = is_whole_ && number == std::trunc(number);
    }
    is_scientific_ = largest / smallest > 1000 || largest > 1e8 || smallest < 1e-4;
  }

  std::size_t width_ = 1;
  bool is_whole_ = true;
  bool is_scientific_ = false;
};

class TensorPrinter {
 public:
  explicit TensorPrinter(const Tensor& tensor)
      : tensor_(tensor),
        first_(host_data(tensor)),
        is_summary_(tensor->numel() > most_shown_whole),
        real_(shown_parts(false)),
        imaginary_(shown_parts(true)) {}

  std::string print() const { return block(0, 0); }

 private:
  static constexpr std::int64_t gap = -1;

  /// The indices that are shown along an axis, with `gap` for those left out.
  std::vector<std::int64_t> shown_indices(std::size_t axis) const {
    const std::int64_t size = tensor_->sizes[axis];
    std::vector<std::int64_t> indices;
    for (std::int64_t index = 0; index < size; ++index) {
      const bool skips = is_summary_ && size > 2 * edge_items && index == edge_items;
      indices.push_back(skips ? gap : index);
      index = skips ? size - edge_items - 1 : index;
    }
    return indices;
  }

  Value element(std::int64_t offset) const {
    return load_element(tensor_->dtype, first_ + (offset * element_size(tensor_->dtype)));
  }

  void collect(std::size_t axis, std::int64_t offset, std::vector<Value>& numbers) const {
    if (axis == tensor_->rank()) {
      numbers.push_back(element(offset));
      return;
    }
    check_budget(numbers.size() * sizeof(Value));  // An expanded tensor may show any number.
    for (const std::int64_t index : shown_indices(axis)) {
      if (index != gap) {
        collect(axis + 1, offset + (index * tensor_->strides[axis]), numbers);
      }
    }
  }

  std::vector<Value> shown_parts(bool is_imaginary) const {
    std::vector<Value> numbers;
    if (is_complex(tensor_->dtype) || !is_imaginary) {
      collect(0, 0, numbers);
    }
    for (Value& number : numbers) {
      if (number.kind() == Value::Kind::Complex) {
        number = is_imaginary ? number.to_complex().imag() : number.to_complex().real();
      }
    }
    return numbers;
  }

  std::string number(const Value& value) const {
    if (value.kind() != Value::Kind::Complex) {
      return real_.aligned(value);
    }
    const std::string imaginary = imaginary_.digits(value.to_complex().imag());
    return real_.aligned(value.to_complex().real()) + (imaginary.starts_with('-') ? "" : "+") +
           imaginary + "j";
  }

  std::string block(std::size_t axis, std::int64_t offset) const {
    if (axis == tensor_->rank()) {
      return number(element(offset));
    }
    const std::size_t inner_axes = tensor_->rank() - axis - 1;
    const auto indent = static_cast<std::int64_t>(tensor_opening.size() + axis);
    const std::size_t item_width =
        real_.width() + 2 + (is_complex(tensor_->dtype) ? imaginary_.width() + 1 : 0);
    const std::int64_t fitting = (line_width - indent) / static_cast<std::int64_t>(item_width);
    const std::int64_t per_line = inner_axes > 0 ? 1 : std::max<std::int64_t>(fitting, 1);
    const std::string line_break = "," + std::string(std::max<std::size_t>(inner_axes, 1), '\n') +
                                   std::string(indent + 1, ' ');

    std::string text = "[";
    for (const auto [count, index] : llvm::enumerate(shown_indices(axis))) {
      text += count == 0 ? "" : count % per_line == 0 ? line_break : ", ";
      if (index == gap) {
        text += inner_axes > 0 ? "..." : " ...";
      } else {
        text += block(axis + 1, offset + (index * tensor_->strides[axis]));
      }
    }
    check_budget(text.size());
    return text + "]";
  }

  const Tensor& tensor_;
  const std::byte* first_;
  bool is_summary_;
  NumberStyle real_;
  NumberStyle imaginary_;
};

/// What the elements do not show.
std::vector<std::string> suffixes_of(const Tensor& tensor) {
  const DType dtype = tensor->dtype;
  const bool is_empty = tensor->numel() == 0;
  const bool is_evident =
      dtype == DType::Int64 || dtype == DType::Bool || dtype == DType::Complex64;
  std::vector<std::string> suffixes;
  if (tensor->device == Device::CUDA) {
    suffixes.emplace_back("device='cuda:0'");
  }
  if (is_empty && tensor->rank() != 1) {
    suffixes.push_back("size=" + repr(Value::tuple({tensor->sizes.begin(), tensor->sizes.end()})));
  }
  if (dtype != DType::Float32 && (is_empty || !is_evident)) {
    suffixes.push_back(fmt::format("dtype=torch.{}", name_of(dtype)));
  }
  return suffixes;
}

}  // namespace

std::string format_tensor(const Tensor& tensor) {
  if (tensor->kind != TensorKind::Dense) {
    return fmt::format("{}_tensor(size={}, parts={})", name_of(family_of(tensor->kind)),
                       format_shape(tensor->sizes), repr(tensor->parts));
  }
  std::string text(tensor_opening);
  text += tensor->numel() == 0 ? "[]" : TensorPrinter(tensor.to(Device::CPU)).print();

  // PyTorch counts the last line as two characters longer than it is.
  std::size_t column = text.size() - (text.rfind('\n') + 1) + 2;
  for (const std::string& suffix : suffixes_of(tensor)) {
    const bool wraps = column + suffix.size() + 2 > line_width;
    text += wraps ? ",\n" + std::string(tensor_opening.size(), ' ') : ", ";
    text += suffix;
    column = (wraps ? tensor_opening.size() : column + 2) + suffix.size();
  }
  return text + ")";
}

}  // namespace taper
