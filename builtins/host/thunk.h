// Turns a plain function, such as `double(double)`, into a host operator.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "builtins/host/families.h"
#include "core/value.h"

namespace taper::host {

using Int = std::int64_t;
using Complex = std::complex<double>;
using Items = std::vector<Value>;
using OptionalInt = std::optional<Int>;
using OptionalText = std::optional<std::string_view>;

inline constexpr HostKind moves = HostKind::Moves;
inline constexpr HostKind reads = HostKind::Reads;

/// The schema has already checked the kind. A `double` may come from any real number.
template <typename Parameter>
decltype(auto) unbox(const Value& value) {
  using Plain = std::remove_cvref_t<Parameter>;
  if constexpr (std::is_same_v<Plain, Value>) {
    return value;
  } else if constexpr (std::is_integral_v<Plain>) {
    return static_cast<Plain>(ValueAccess::integer(value));
  } else if constexpr (std::is_same_v<Plain, double>) {
    return value.kind() == Value::Kind::Float ? ValueAccess::real(value)
                                              : static_cast<double>(ValueAccess::integer(value));
  } else if constexpr (std::is_same_v<Plain, Complex>) {
    return value.to_complex();
  } else if constexpr (std::is_same_v<Plain, std::string_view>) {
    return std::string_view(value.to_string());
  } else if constexpr (std::is_same_v<Plain, OptionalInt> || std::is_same_v<Plain, OptionalText>) {
    return value.is_none() ? Plain() : Plain(unbox<typename Plain::value_type>(value));
  } else if constexpr (std::is_same_v<Plain, Items>) {
    return items_of(value);
  } else {
    return *static_cast<Plain*>(ValueAccess::object(value));
  }
}

/// A pair or a tuple is several results, and `Items` is a list.
template <typename Result>
void give(const HostCall& call, Result result, std::size_t index = 0) {
  if constexpr (std::is_arithmetic_v<Result>) {
    ValueAccess::set_number(call.result(index), result);
  } else if constexpr (std::is_same_v<Result, Items>) {
    call.result(index) = Value::list(std::move(result));
  } else if constexpr (std::is_same_v<Result, std::string_view>) {
    call.result(index) = std::string(result);
  } else if constexpr (std::is_convertible_v<Result, Value>) {
    call.result(index) = std::move(result);
  } else {
    std::apply([&](auto&... parts) { (give(call, std::move(parts), index++), ...); }, result);
  }
}

template <auto Function, typename Result, typename... Parameters, std::size_t... Indices>
[[gnu::always_inline]] inline void run_unboxed(const HostCall& call,
                                               Result (* /*signature*/)(Parameters...),
                                               std::index_sequence<Indices...> /*indices*/) {
  if constexpr (std::is_void_v<Result>) {
    Function(unbox<Parameters>(call[Indices])...);
  } else {
    give(call, Function(unbox<Parameters>(call[Indices])...));
  }
}

template <typename Result, typename... Parameters>
auto indices_of(Result (*)(Parameters...)) -> std::index_sequence_for<Parameters...>;

/// Calls `Function` on as many of the arguments as it takes.
template <auto Function>
void thunk(const HostCall& call) {
  run_unboxed<Function>(call, Function, decltype(indices_of(Function))());
}

/// For a function that changes its first argument, which is also the operator's result.
template <auto Function>
void in_place(const HostCall& call) {
  thunk<Function>(call);
  call.result() = call[0];
}

template <auto Constant>
void constant_result(const HostCall& call) {
  give(call, Constant);
}

inline void first_argument(const HostCall& call) {
  call.result() = call[0];
}

}  // namespace taper::host
