#include "backends/cuda/expressions.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "core/tensor.h"

namespace taper::cuda {
namespace {

// Formats of the operands. An opcode with no row is the C function of its name.
struct Spelling {
  Opcode opcode;
  std::string_view on_integers;
  std::string_view on_floats{};  ///< If it differs. `{f}` is the suffix of a float function.
};

constexpr auto spellings = std::to_array<Spelling>({
    {Opcode::Add, "add({}, {})", "{} + {}"},
    {Opcode::Sub, "sub({}, {})", "{} - {}"},
    {Opcode::Mul, "mul({}, {})", "{} * {}"},
    {Opcode::Div, "{} / {}"},
    {Opcode::Rem, "{} % {}", "fmod{f}({}, {})"},
    {Opcode::Pow, "power({}, {})"},
    {Opcode::ProductError, "fma({0}, {1}, -({0} * {1}))"},
    {Opcode::Maximum, "maximum({}, {})"},
    {Opcode::Minimum, "minimum({}, {})"},
    {Opcode::And, "{} & {}"},
    {Opcode::Or, "{} | {}"},
    {Opcode::Xor, "{} ^ {}"},
    {Opcode::ShiftLeft, "shift_left({}, {})"},
    {Opcode::ShiftRight, "{} >> {}"},
    {Opcode::Eq, "{} == {}"},
    {Opcode::Ne, "{} != {}"},
    {Opcode::Lt, "{} < {}"},
    {Opcode::Le, "{} <= {}"},
    {Opcode::Neg, "neg({})", "-{}"},
    {Opcode::Abs, "magnitude({})", "fabs{f}({})"},
    {Opcode::Round, "rint{f}({})"},
    {Opcode::Where, "{} ? {} : {}"},
});

std::string_view suffix_of(DType dtype) {
  return dtype == DType::Float32 ? "f" : "";
}

std::string spell_bitcast(DType from, DType to, const std::string& value) {
  if (from == DType::Float32 || from == DType::Float64) {
    return fmt::format("{}({})",
                       from == DType::Float32 ? "__float_as_uint" : "__double_as_longlong", value);
  }
  if (to == DType::Float32 || to == DType::Float64) {
    return fmt::format("{}({})", to == DType::Float32 ? "__uint_as_float" : "__longlong_as_double",
                       value);
  }
  return fmt::format("{}({})", type_name(to), value);
}

std::string spell_conversion(DType from, DType to, const std::string& value) {
  if (from == DType::Float16 || to == DType::Float16) {
    return fmt::format("{}({})", to == DType::Float16 ? "narrow" : "widen", value);
  }
  return fmt::format("{}({})", type_name(to), value);
}

template <typename Real, typename Bits>
std::string real_literal(DType dtype, Bits bits) {
  const auto value = std::bit_cast<Real>(bits);
  if (!std::isfinite(value)) {
    return spell_bitcast(DType::Int64, dtype, fmt::format("{:#x} /* {} */", bits, value));
  }
  std::string text = fmt::format("{}", value);
  text += text.find_first_of(".e") == std::string::npos ? ".0" : "";
  text += suffix_of(dtype);
  return std::signbit(value) ? "(" + text + ")" : text;
}

}  // namespace

std::string_view type_name(DType dtype) {
  if (dtype == DType::Float32 || dtype == DType::Float64) {
    return dtype == DType::Float32 ? "float" : "double";
  }
  return name_of(dtype);
}

std::string literal(DType dtype, std::int64_t bits) {
  switch (dtype) {
    case DType::Bool:
      return bits != 0 ? "true" : "false";
    case DType::Float16:
    case DType::BFloat16:
      return fmt::format("{}({:#x})", type_name(dtype), bits);
    case DType::Float32:
      return real_literal<float>(dtype, static_cast<std::uint32_t>(bits));
    case DType::Float64:
      return real_literal<double>(dtype, static_cast<std::uint64_t>(bits));
    default:
      break;
  }
  const std::int64_t value = load_element(dtype, reinterpret_cast<std::byte*>(&bits)).to_int();
  if (value == std::numeric_limits<std::int64_t>::min()) {
    return fmt::format("int64({} - 1)", value + 1);  // Its magnitude is too large for a literal.
  }
  return fmt::format("{}({})", type_name(dtype), value);
}

std::string_view combiner_name(Opcode combine) {
  return primitive_of(combine).name();
}

std::string spell(const kernel::Expr& expr, DType from, llvm::ArrayRef<std::string> operands) {
  if (expr.kind == kernel::ExprKind::Bitcast) {
    return spell_bitcast(from, expr.dtype, operands[0]);
  }
  if (expr.opcode == Opcode::Convert) {
    return spell_conversion(from, expr.dtype, operands[0]);
  }

  const auto* row = std::ranges::find(spellings, expr.opcode, &Spelling::opcode);
  if (row == spellings.end()) {
    return fmt::format("{}{}({})", primitive_of(expr.opcode).name(), suffix_of(from),
                       fmt::join(operands, ", "));
  }
  // There are one to three operands, and a format ignores those that it has no place for.
  const bool differs = is_floating(from) && !row->on_floats.empty();
  return fmt::format(fmt::runtime(differs ? row->on_floats : row->on_integers), operands.front(),
                     operands[operands.size() / 2], operands.back(),
                     fmt::arg("f", suffix_of(from)));
}

}  // namespace taper::cuda
