#include "builtins/host/comparison.h"

#include <algorithm>
#include <functional>

#include "builtins/host/elements.h"
#include "builtins/host/number_overloads.h"
#include "core/budget.h"
#include "core/dict.h"
#include "core/error.h"
#include "core/tensor.h"

namespace taper::host {
namespace {

using Kind = Value::Kind;

/// A list of `Any` can hold itself.
constexpr int max_comparison_depth = 500;

/// Holds every int and every float exactly, so 2**53 + 1 is not equal to any float.
long double exactly(const Value& number) {
  if (number.kind() == Kind::Float) {
    return ValueAccess::real(number);
  }
  return static_cast<long double>(ValueAccess::integer(number));
}

void check_comparable(const Value& left, const Value& right, int depth) {
  require_known(left);
  require_known(right);
  if (depth > max_comparison_depth) {
    fail("RecursionError: the values are nested too deeply to compare");
  }
}

bool is_same_value(const Value& left, const Value& right) {
  if (left.is_none() || right.is_none()) {
    return left.is_none() && right.is_none();
  }
  check_comparable(left, right, 0);
  if (left.kind() != right.kind()) {
    return false;
  }
  return left.kind() <= Kind::String ? KeyEqual()(left, right)
                                     : identity_of(left) == identity_of(right);
}

bool is_other_value(const Value& left, const Value& right) {
  return !is_same_value(left, right);
}

bool are_equal_at(const Value& left, const Value& right, int depth) {
  if (is_same_value(left, right)) {
    return true;
  }
  check_comparable(left, right, depth);
  if (left.kind() == Kind::Complex || right.kind() == Kind::Complex) {
    return KeyEqual()(left, right);
  }
  if (is_number(left) && is_number(right)) {
    return exactly(left) == exactly(right);
  }
  if (left.kind() != right.kind()) {
    return false;
  }

  check_budget();  // Lists that share their items can take far longer to compare than to build.
  const auto same = [&](const Value& a, const Value& b) { return are_equal_at(a, b, depth + 1); };
  if (left.kind() == Kind::Dict) {
    return dict_of(left).size() == dict_of(right).size() &&
           std::ranges::all_of(dict_of(left), [&](const Dict::Entry& entry) {
             const Value* other = dict_of(right).find(entry.first);
             return other != nullptr && same(entry.second, *other);
           });
  }
  if (is_sequence(left)) {
    return std::ranges::equal(items_of(left), items_of(right), same);
  }
  return left.kind() == Kind::Tensor && same(only_element(left), only_element(right));
}

std::partial_ordering order_at(const Value& left, const Value& right, int depth) {
  check_comparable(left, right, depth);
  const auto is_real = [](const Value& value) {
    return is_number(value) && value.kind() != Kind::Complex;
  };
  if (is_real(left) && is_real(right)) {
    return exactly(left) <=> exactly(right);
  }
  if (left.kind() == Kind::Tensor || right.kind() == Kind::Tensor) {
    return order_at(as_number_if_tensor(left), as_number_if_tensor(right), depth);
  }
  if (left.kind() == Kind::String && right.kind() == Kind::String) {
    return left.to_string() <=> right.to_string();
  }
  if (left.kind() != right.kind() || !is_sequence(left)) {
    fail("TypeError: {} and {} cannot be ordered", name_of(left.kind()), name_of(right.kind()));
  }

  for (const auto [a, b] : llvm::zip(items_of(left), items_of(right))) {
    if (!are_equal_at(a, b, depth + 1)) {
      return order_at(a, b, depth + 1);
    }
  }
  return items_of(left).size() <=> items_of(right).size();
}

template <typename Relation, typename Number>
bool holds(Number a, Number b) {
  return Relation()(a, b);
}

template <typename Relation>
bool holds_for_values(const Value& a, const Value& b) {
  if constexpr (std::is_same_v<Relation, std::equal_to<>>) {
    return are_equal(a, b);
  } else if constexpr (std::is_same_v<Relation, std::not_equal_to<>>) {
    return !are_equal(a, b);
  } else {
    const std::partial_ordering order = order_of(a, b);
    return order != std::partial_ordering::unordered &&
           Relation()(std::is_gt(order), std::is_lt(order));
  }
}

/// As in Python, the first stays unless the second beats it, which decides what NaN does.
template <typename Beats, typename Item>
Item best_of_two(Item a, Item b) {
  return Beats()(b, a) ? b : a;
}

template <typename Beats>
Value best_item(const Items& items) {
  if (items.empty()) {
    fail("ValueError: an empty list has no minimum or maximum");
  }
  const Value* best = &items.front();
  for (const Value& item : items) {
    best = &item != best && holds_for_values<Beats>(item, *best) ? &item : best;
  }
  return *best;
}

template <typename Beats>
Value best_value(const Value& a, const Value& b) {
  return holds_for_values<Beats>(b, a) ? b : a;
}

template <typename Relation>
constexpr auto compare_values = thunk<holds_for_values<Relation>>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
// clang-format off
#define RELATION(name, Relation)                                                                  \
  {name ".int(int a, int b) -> bool", thunk<holds<Relation, Int>>},                               \
  {name ".float(float a, float b) -> bool", thunk<holds<Relation, double>>},                      \
  {name ".bool(bool a, bool b) -> bool", thunk<holds<Relation, Int>>},                            \
  {name ".Scalar_Scalar(Scalar a, Scalar b) -> bool", compare_values<Relation>},                  \
  {name ".str(str a, str b) -> bool", compare_values<Relation>},                                  \
  {name ".tuple(AnyTupleType a, AnyTupleType b) -> bool", compare_values<Relation>, reads},       \
  {name ".list(t[] a, t[] b) -> bool", compare_values<Relation>, reads}

#define EQUALITY(name, Relation)                                                                  \
  RELATION(name, Relation),                                                                       \
  {name ".device(Device a, Device b) -> bool", compare_values<Relation>},                         \
  {name ".dict(Dict(k, t) a, Dict(k, t) b) -> bool", compare_values<Relation>, reads},            \
  {name ".optional_Scalar(Scalar? a, Scalar? b) -> bool", compare_values<Relation>},              \
  {name ".optional(t? a, t? b) -> bool", compare_values<Relation>, reads}

#define EXTREME(name, Beats)                                                                      \
  TAPER_REAL_PAIRS(name, int, float, (thunk<best_of_two<Beats, Int>>),                            \
                   (thunk<best_of_two<Beats, double>>)),                                          \
  {name ".bool(bool a, bool b) -> bool", thunk<best_value<Beats>>},                               \
  {name ".Scalar_Scalar(Scalar a, Scalar b) -> Scalar", thunk<best_value<Beats>>},                \
  {name ".str(str a, str b) -> str", thunk<best_value<Beats>>},                                   \
  {name ".list(t[](a) l, t[](a) r) -> t[](a)", thunk<best_value<Beats>>, reads},                  \
  {name ".self_int(int[] self) -> int", thunk<best_item<Beats>>},                                 \
  {name ".self_float(float[] self) -> float", thunk<best_item<Beats>>},                           \
  {name ".self_any(t[] self) -> t(*)", thunk<best_item<Beats>>, reads}
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

constexpr auto comparison_rows = std::to_array<Row>({
    EQUALITY("aten::eq", std::equal_to<>),
    EQUALITY("aten::ne", std::not_equal_to<>),
    RELATION("aten::lt", std::less<>),
    RELATION("aten::le", std::less_equal<>),
    RELATION("aten::gt", std::greater<>),
    RELATION("aten::ge", std::greater_equal<>),
    EXTREME("prim::min", std::less<>),
    EXTREME("prim::max", std::greater<>),
    {"aten::__is__(t1 self, t2 obj) -> bool", thunk<is_same_value>, moves},
    {"aten::__isnot__(t1 self, t2 obj) -> bool", thunk<is_other_value>, moves},
});

#undef RELATION
#undef EQUALITY
#undef EXTREME

}  // namespace

bool are_equal(const Value& left, const Value& right) {
  return are_equal_at(left, right, 0);
}

std::partial_ordering order_of(const Value& left, const Value& right) {
  return order_at(left, right, 0);
}

llvm::ArrayRef<Row> comparison_operators() {
  return comparison_rows;
}

}  // namespace taper::host
