#include "builtins/primitives.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace taper {
namespace {

using Integer = std::int64_t;
using Bits = std::uint64_t;

constexpr unsigned bools = 1;
constexpr unsigned integers = 2;
constexpr unsigned floats = 4;
constexpr unsigned complexes = 8;
constexpr unsigned reals = bools | integers | floats;

template <double (*Function)(double)>
double unary(double x, double /*unused*/) {
  return Function(x);
}

template <typename Operation>
double on_reals(double x, double y) {
  return Operation()(x, y);
}

template <typename Operation>
Integer on_integers(Integer x, Integer y) {
  return Operation()(x, y);
}

template <typename Operation>
Integer wrapping(Integer x, Integer y) {
  return static_cast<Integer>(Operation()(static_cast<Bits>(x), static_cast<Bits>(y)));
}

Integer negate(Integer x, Integer /*unused*/) {
  return wrapping<std::minus<>>(0, x);
}

// Unlike std::lgamma, it writes no global.
double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

#define UNARY(name) "prims::" #name "(Tensor self) -> Tensor"
#define BINARY(name) "prims::" #name "(Tensor self, Tensor other) -> Tensor"

constexpr auto primitive_rows = std::to_array<Primitive>({
    {Opcode::Add, BINARY(add), integers | floats | complexes, on_reals<std::plus<>>,
     wrapping<std::plus<>>},
    {Opcode::Sub, BINARY(sub), integers | floats | complexes, on_reals<std::minus<>>,
     wrapping<std::minus<>>},
    {Opcode::Mul, BINARY(mul), integers | floats, on_reals<std::multiplies<>>,
     wrapping<std::multiplies<>>},
    {Opcode::Div, BINARY(div), integers | floats, on_reals<std::divides<>>,
     [](Integer x, Integer y) { return y == -1 ? negate(x, 0) : x / y; }},
    {Opcode::Rem, BINARY(rem), integers | floats,
     [](double x, double y) { return std::fmod(x, y); },
     [](Integer x, Integer y) { return y == -1 ? 0 : x % y; }},
    {Opcode::Pow, BINARY(pow), floats, [](double x, double y) { return std::pow(x, y); }},
    {Opcode::Atan2, BINARY(atan2), floats, [](double y, double x) { return std::atan2(y, x); }},
    {Opcode::ProductError, BINARY(product_error), floats,
     [](double x, double y) { return std::fma(x, y, -(x * y)); }},
    {Opcode::Maximum, BINARY(maximum), reals,
     [](double x, double y) { return x > y || std::isnan(x) ? x : y; },
     [](Integer x, Integer y) { return std::max(x, y); }},
    {Opcode::Minimum, BINARY(minimum), reals,
     [](double x, double y) { return x < y || std::isnan(x) ? x : y; },
     [](Integer x, Integer y) { return std::min(x, y); }},
    {Opcode::And, BINARY(bitwise_and), bools | integers, nullptr, on_integers<std::bit_and<>>},
    {Opcode::Or, BINARY(bitwise_or), bools | integers, nullptr, on_integers<std::bit_or<>>},
    {Opcode::Xor, BINARY(bitwise_xor), bools | integers, nullptr, on_integers<std::bit_xor<>>},
    {Opcode::ShiftLeft, BINARY(shift_left), integers, nullptr,
     [](Integer x, Integer count) {
       return static_cast<Bits>(count) < 64 ? static_cast<Integer>(static_cast<Bits>(x) << count)
                                            : 0;
     }},
    {Opcode::ShiftRight, BINARY(shift_right), integers, nullptr,
     [](Integer x, Integer count) { return x >> std::min<Bits>(count, 63); }},
    {Opcode::Eq, BINARY(eq), reals, on_reals<std::equal_to<>>, on_integers<std::equal_to<>>},
    {Opcode::Ne, BINARY(ne), reals, on_reals<std::not_equal_to<>>,
     on_integers<std::not_equal_to<>>},
    {Opcode::Lt, BINARY(lt), reals, on_reals<std::less<>>, on_integers<std::less<>>},
    {Opcode::Le, BINARY(le), reals, on_reals<std::less_equal<>>, on_integers<std::less_equal<>>},
    {Opcode::Neg, UNARY(neg), integers | floats | complexes, [](double x, double) { return -x; },
     negate},
    {Opcode::Abs, UNARY(abs), integers | floats, unary<std::fabs>,
     [](Integer x, Integer) { return x < 0 ? negate(x, 0) : x; }},
    {Opcode::Floor, UNARY(floor), floats, unary<std::floor>},
    {Opcode::Trunc, UNARY(trunc), floats, unary<std::trunc>},
    {Opcode::Round, UNARY(round), floats, unary<std::nearbyint>},
    {Opcode::Sqrt, UNARY(sqrt), floats, unary<std::sqrt>},
    {Opcode::Exp, UNARY(exp), floats, unary<std::exp>},
    {Opcode::Expm1, UNARY(expm1), floats, unary<std::expm1>},
    {Opcode::Log, UNARY(log), floats, unary<std::log>},
    {Opcode::Log1p, UNARY(log1p), floats, unary<std::log1p>},
    {Opcode::Log2, UNARY(log2), floats, unary<std::log2>},
    {Opcode::Log10, UNARY(log10), floats, unary<std::log10>},
    {Opcode::Sin, UNARY(sin), floats, unary<std::sin>},
    {Opcode::Cos, UNARY(cos), floats, unary<std::cos>},
    {Opcode::Tan, UNARY(tan), floats, unary<std::tan>},
    {Opcode::Asin, UNARY(asin), floats, unary<std::asin>},
    {Opcode::Acos, UNARY(acos), floats, unary<std::acos>},
    {Opcode::Atan, UNARY(atan), floats, unary<std::atan>},
    {Opcode::Tanh, UNARY(tanh), floats, unary<std::tanh>},
    {Opcode::Erf, UNARY(erf), floats, unary<std::erf>},
    {Opcode::Erfc, UNARY(erfc), floats, unary<std::erfc>},
    {Opcode::Lgamma, UNARY(lgamma), floats, unary<log_gamma>},
    {Opcode::Complex, "prims::complex(Tensor real, Tensor imag) -> Tensor", floats},
    {Opcode::Where, "prims::where(Tensor condition, Tensor self, Tensor other) -> Tensor"},
    {Opcode::Check, "prims::check(Tensor condition, Tensor self, str message) -> Tensor", reals},
    {Opcode::Convert, "prims::convert(Tensor self, ScalarType dtype) -> Tensor"},

    {Opcode::Contiguous, UNARY(contiguous)},
    {Opcode::Number, "prims::number(Scalar value) -> Tensor"},
    {Opcode::Empty, "prims::empty(int[] size, ScalarType dtype) -> Tensor"},
    {Opcode::Iota, "prims::iota(int size) -> Tensor"},
    {Opcode::Seed, "prims::seed() -> Tensor"},
    {Opcode::View,
     "prims::view(Tensor(a) self, int[] size, int[] stride, int offset) -> Tensor(a)"},
    {Opcode::Reinterpret, "prims::reinterpret(Tensor(a) self, ScalarType dtype) -> Tensor(a)"},
    {Opcode::Concatenate, "prims::concatenate(Tensor[] tensors, int dim) -> Tensor"},
    {Opcode::Reduce, "prims::reduce(Tensor self, int[] dims, str combine) -> Tensor"},
    {Opcode::Scan, "prims::scan(Tensor self, int dim, str combine) -> Tensor"},
    {Opcode::Gather, "prims::gather(Tensor self, int[] dims, Tensor[] indices) -> Tensor"},
    {Opcode::Scatter,
     "prims::scatter_(Tensor(a!) self, int[] dims, Tensor[] indices, Tensor source, str combine) "
     "-> Tensor(a!)"},
    {Opcode::Transfer, "prims::transfer(Tensor self, Device device) -> Tensor"},
    {Opcode::Copy, "prims::copy_(Tensor(a!) self, Tensor source) -> Tensor(a!)"},
});

#undef UNARY
#undef BINARY

static_assert(std::ranges::is_sorted(primitive_rows, {}, &Primitive::opcode) &&
              primitive_rows.size() == static_cast<std::size_t>(Opcode::Copy) + 1);

}  // namespace

std::string_view Primitive::name() const {
  const std::size_t start = schema.find("::") + 2;
  return schema.substr(start, schema.find('(') - start);
}

llvm::ArrayRef<Primitive> primitives() {
  return primitive_rows;
}

Value neutral_element(Opcode combine, DType dtype) {
  if (combine == Opcode::Add || combine == Opcode::Mul) {
    return combine == Opcode::Add ? 0 : 1;
  }
  return visit_dtype(dtype, [&]<typename T>() -> Value {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      return combine == Opcode::Maximum ? Limits::min() : Limits::max();
    } else {
      constexpr double infinity = std::numeric_limits<double>::infinity();
      return combine == Opcode::Maximum ? -infinity : infinity;
    }
  });
}

DType accumulator_dtype(Opcode combine, DType dtype) {
  if (category_of(dtype) < Category::Floating) {
    return dtype;
  }
  return promote_types(dtype, combine == Opcode::Add ? DType::Float64 : DType::Float32);
}

}  // namespace taper
