#include "decompositions/through_parts.h"

#include <array>
#include <string>

#include "decompositions/generated.h"

namespace taper {
namespace {

constexpr auto tensor_copiers =
    symbols("aten::_to_copy", "aten::clone", "aten::contiguous", "aten::cpu", "aten::cuda",
            "aten::detach", "aten::to", "prim::data");

constexpr auto zero_keepers =
    symbols("aten::abs", "aten::asin", "aten::asinh", "aten::atan", "aten::atanh", "aten::ceil",
            "aten::conj_physical", "aten::deg2rad", "aten::erf", "aten::erfinv", "aten::expm1",
            "aten::floor", "aten::frac", "aten::isinf", "aten::isnan", "aten::isneginf",
            "aten::isposinf", "aten::log1p", "aten::nan_to_num", "aten::neg", "aten::rad2deg",
            "aten::relu", "aten::round", "aten::sgn", "aten::sign", "aten::signbit", "aten::sin",
            "aten::sinh", "aten::sqrt", "aten::square", "aten::tan", "aten::tanh", "aten::trunc");

constexpr auto other_elementwise =
    symbols("aten::clamp", "aten::cos", "aten::dropout", "aten::elu", "aten::exp", "aten::gelu",
            "aten::hardtanh", "aten::leaky_relu", "aten::log", "aten::logical_not", "aten::pow",
            "aten::reciprocal", "aten::rsqrt", "aten::sigmoid", "aten::silu");

constexpr auto element_movers = symbols(
    "aten::channel_shuffle", "aten::expand", "aten::flatten", "aten::max_pool1d",
    "aten::max_pool2d", "aten::max_pool3d", "aten::narrow", "aten::permute", "aten::pixel_shuffle",
    "aten::reflection_pad1d", "aten::reflection_pad2d", "aten::repeat", "aten::reshape",
    "aten::select", "aten::slice", "aten::squeeze", "aten::t", "aten::transpose", "aten::unflatten",
    "aten::unsqueeze", "aten::upsample_nearest1d", "aten::upsample_nearest2d",
    "aten::upsample_nearest3d", "aten::view");

constexpr auto range_keepers =
    symbols("aten::__interpolate", "aten::adaptive_avg_pool1d", "aten::adaptive_avg_pool2d",
            "aten::adaptive_avg_pool3d", "aten::avg_pool1d", "aten::avg_pool2d", "aten::avg_pool3d",
            "aten::clamp", "aten::constant_pad_nd", "aten::dropout", "aten::hardtanh",
            "aten::leaky_relu", "aten::mean", "aten::pad", "aten::relu", "aten::relu6",
            "aten::threshold", "aten::upsample_bilinear2d");

constexpr auto sigmoids = symbols("aten::hardsigmoid", "aten::sigmoid", "aten::softmax");
constexpr auto tangents = symbols("aten::tanh");

// The result is `wrap(x, op(unwrap(x), ...))`, where `x` is `prepare(self)`. These are in `taper.`.
struct ThroughRow {
  Family family;
  llvm::ArrayRef<Symbol> operators;
  std::string_view prepare;
  std::string_view unwrap;
  std::string_view wrap;
};

constexpr auto through_rows = std::to_array<ThroughRow>({
    {Family::Sparse, tensor_copiers, "", "composite.values_of", "composite.with_values"},
    {Family::Sparse, zero_keepers, "sparse.without_duplicates", "composite.values_of",
     "composite.with_values"},
    {Family::Nested, tensor_copiers, "", "composite.values_of", "composite.with_values"},
    {Family::Nested, zero_keepers, "", "composite.values_of", "composite.with_values"},
    {Family::Nested, other_elementwise, "", "composite.values_of", "composite.with_values"},
    {Family::Quantized, tensor_copiers, "", "composite.values_of", "quantized.with_integers"},
    {Family::Quantized, element_movers, "quantized.per_tensor", "composite.values_of",
     "quantized.with_integers"},
    {Family::Quantized, range_keepers, "quantized.per_tensor", "quantized.as_floats",
     "quantized.like"},
    {Family::Quantized, sigmoids, "", "quantized.as_floats", "quantized.from_zero_to_one"},
    {Family::Quantized, tangents, "", "quantized.as_floats", "quantized.within_one"},
});

bool maps_one_tensor(const Operator& op) {
  const auto is_tensor = [](const ir::Parameter& each) {
    return each.type.is(ir::TypeKind::Tensor);
  };
  return !op.parameters.empty() && is_tensor(op.parameters.front()) &&
         llvm::count_if(op.parameters, is_tensor) == 1 && op.results.size() == 1 &&
         is_tensor(op.results.front());
}

}  // namespace

std::unique_ptr<ir::Function> derive_through_parts(const Operator& op, Family family,
                                                   const Environment& environment) {
  const auto* row = llvm::find_if(through_rows, [&](const ThroughRow& each) {
    return each.family == family && llvm::is_contained(each.operators, op.symbol);
  });
  if (row == through_rows.end() || !maps_one_tensor(op)) {
    return nullptr;
  }
  return generate_decomposition(op, {}, [&](ir::Builder& builder, Values arguments) {
    const auto call = [&](std::string_view name, llvm::ArrayRef<ir::Value*> given) {
      return builder.call(*environment.scripts.functions("taper." + std::string(name)).at(0),
                          given);
    };
    ir::Value* self = row->prepare.empty() ? arguments[0] : call(row->prepare, arguments[0]);
    arguments[0] = call(row->unwrap, self);
    return Values{call(row->wrap, {self, builder.apply(op, arguments).output()})};
  });
}

}  // namespace taper
