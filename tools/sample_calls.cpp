#include "tools/sample_calls.h"

#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <string_view>

#include "core/tensor.h"
#include "core/value.h"

namespace taper::tools {
namespace {

using ir::TypeKind;

// In order of size, with the plainest first.
std::vector<Layout> sample_layouts() {
  const auto strided = [](Shape sizes, Shape strides) {
    return Layout{DType::Float32, std::move(sizes), std::move(strides)};
  };
  const auto dense = [](ShapeRef sizes) { return contiguous_layout(DType::Float32, sizes); };
  return {dense({0}),       dense({2, 0}),      dense({}),     dense({1}),
          dense({2}),       strided({3}, {2}),  dense({2, 2}), strided({3, 2}, {1, 3}),
          dense({2, 3, 3}), dense({2, 2, 4, 4})};
}

constexpr std::array sample_dtypes = {DType::Float32, DType::Float64,   DType::Int64,
                                      DType::Bool,    DType::Float16,   DType::BFloat16,
                                      DType::Int32,   DType::Int16,     DType::Int8,
                                      DType::UInt8,   DType::Complex64, DType::Complex128};

constexpr double infinity = std::numeric_limits<double>::infinity();

// The first element of a sample's first tensor. The others are ordinary.
constexpr std::array leading_elements = {
    1.5,      -2.25,    0.0, 0.25, 30.0, -30.0, std::numeric_limits<double>::quiet_NaN(),
    infinity, -infinity};
constexpr std::array ordinary_elements = {2.0, -1.25, 0.75, 3.0, -0.5, 1.0, 4.5};

// How many choices of the other arguments each tensor is tried with.
constexpr unsigned variant_count = 10;

// Parameters that take few values, known by their names.
constexpr auto index_parameters = std::to_array<std::string_view>({"index", "indices"});
constexpr auto mask_parameters = std::to_array<std::string_view>({"mask", "condition"});
constexpr auto string_choices = std::to_array<std::pair<std::string_view, const char*>>({
    {"approximate", "tanh"},
    {"reduce", "amax"},
    {"reduce", "sum"},
    {"rounding_mode", "floor"},
    {"rounding_mode", "trunc"},
});

// Variant 0 takes the defaults and tensors that are alike. Each other one is a seeded draw.
class SampleMaker {
 public:
  SampleMaker(Layout layout, double leading, unsigned variant)
      : layout_(std::move(layout)), leading_(leading), variant_(variant), random_(variant) {}

  Value argument(const ir::Parameter& parameter) {
    const ir::Type type = ir::without_none(parameter.type);
    std::vector<Value> choices;
    if (parameter.default_value) {
      choices.push_back(*parameter.default_value);
    } else if (ir::is_subtype(TypeKind::None, parameter.type)) {
      choices.emplace_back();
    }
    llvm::append_range(choices, choices_for(parameter, type));
    return choices.empty() ? Value() : choices[pick(choices.size())];
  }

 private:
  std::size_t pick(std::size_t count) { return variant_ == 0 ? 0 : random_() % count; }

  std::vector<Value> choices_for(const ir::Parameter& parameter, const ir::Type& type) {
    switch (type.kind()) {
      case TypeKind::Tensor:
        return {tensor(parameter.name)};
      case TypeKind::Bool:
        return {false, true};
      case TypeKind::Int:
        return integers_for(parameter);
      case TypeKind::Float:
        return {0.5, 2.0, -1.0, 0.0};
      case TypeKind::Number:
        return {2, 0.5, -1, 0};
      case TypeKind::Complex:
        return {std::complex(1.0, -2.0)};
      case TypeKind::Device:
        return {Device::CPU};
      case TypeKind::String:
        return strings_for(parameter);
      case TypeKind::List:
        return lists_for(parameter, ir::without_none(type.element()));
      default:
        return {};
    }
  }

  static std::vector<Value> integers_for(const ir::Parameter& parameter) {
    if (parameter.spelling.starts_with("ScalarType")) {
      return {DType::Float64};
    }
    if (parameter.spelling.starts_with("Layout") || parameter.spelling.starts_with("Memory")) {
      return {0};
    }
    return {0, -1, 1, 2};
  }

  static std::vector<Value> strings_for(const ir::Parameter& parameter) {
    std::vector<Value> choices;
    for (const auto& [name, text] : string_choices) {
      if (name == parameter.name) {
        choices.emplace_back(text);
      }
    }
    return choices.empty() && !parameter.default_value ? std::vector<Value>{""} : choices;
  }

  std::vector<Value> lists_for(const ir::Parameter& parameter, const ir::Type& element) {
    if (!element.is(TypeKind::Int)) {
      const std::vector<Value> first = choices_for(parameter, element);
      const std::vector<Value> second = choices_for(parameter, element);
      return {first.empty() ? Value::list({}) : Value::list({first[0], second[0]})};
    }
    if (parameter.list_size > 1) {
      return {int_list(Shape(parameter.list_size, 1)), int_list(Shape(parameter.list_size, 2))};
    }
    return {int_list({0}), int_list({-1}), int_list({1, 0}), int_list(layout_.sizes), int_list({})};
  }

  // A later tensor sometimes broadcasts, or has another dtype.
  Tensor tensor(std::string_view name) {
    Layout layout = layout_;
    const bool is_first = tensor_count_++ == 0;
    const std::size_t difference = is_first ? 0 : pick(5);
    if (difference == 1) {
      layout = contiguous_layout(layout.dtype, ShapeRef(layout.sizes).take_back(pick(2)));
    } else if (difference == 2) {
      layout.dtype = sample_dtypes[pick(3)];
    }

    const bool is_index = llvm::is_contained(index_parameters, name);
    if (is_index || llvm::is_contained(mask_parameters, name)) {
      layout.dtype = is_index ? DType::Int64 : DType::Bool;
      return filled(layout, [](std::size_t index) { return static_cast<double>(index % 2); });
    }
    return filled(layout, [&](std::size_t index) {
      return index == 0 && is_first
                 ? leading_
                 : ordinary_elements[(index + (3 * tensor_count_)) % ordinary_elements.size()];
    });
  }

  static Tensor filled(const Layout& layout, llvm::function_ref<double(std::size_t)> element_at) {
    const Tensor result =
        make_tensor(layout, allocate_storage(span_of(layout).end * element_size(layout.dtype)));
    std::size_t index = 0;
    for_each_element(result, [&](std::byte* address) {
      const double element = element_at(index++);
      store_element(layout.dtype, address,
                    is_complex(layout.dtype) ? Value(std::complex(element, 0.5)) : Value(element));
    });
    return result;
  }

  Layout layout_;
  double leading_;
  unsigned variant_;
  std::mt19937 random_;
  std::size_t tensor_count_ = 0;
};

bool visit_samples_of(const ir::Schema& schema, const Layout& layout,
                      llvm::function_ref<bool(const SampleCall&)> visit) {
  // An empty tensor has no first element to vary.
  const std::size_t leading_count = layout.numel() == 0 ? 1 : leading_elements.size();
  for (unsigned variant = 0; variant < variant_count; ++variant) {
    for (const double leading : llvm::ArrayRef(leading_elements).take_front(leading_count)) {
      // What infinity does to each part of a complex result is too loosely specified to compare.
      if (!std::isfinite(leading) && !is_floating(layout.dtype)) {
        continue;
      }
      const auto make = [&] {
        SampleMaker maker(layout, leading, variant);
        std::vector<Value> arguments;
        arguments.reserve(schema.parameters.size());
        for (const ir::Parameter& parameter : schema.parameters) {
          arguments.push_back(maker.argument(parameter));
        }
        return arguments;
      };
      if (!visit(make)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

void for_each_sample(const ir::Schema& schema, llvm::function_ref<bool(const SampleCall&)> visit) {
  for (Layout& layout : sample_layouts()) {
    for (const DType dtype : sample_dtypes) {
      layout.dtype = dtype;
      if (!visit_samples_of(schema, layout, visit)) {
        return;
      }
    }
  }
}

}  // namespace taper::tools
