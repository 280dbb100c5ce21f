#include "frontend/scope/known_constants.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>

#include <llvm/ADT/StringRef.h>

#include "core/dtype.h"

namespace taper::frontend {
namespace {

template <typename Number>
struct NamedNumber {
  std::string_view name;
  Number value;
};

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// In `math`, `cmath` and `torch` alike.
constexpr auto real_constants = std::to_array<NamedNumber<double>>({
    {"pi", std::numbers::pi},
    {"e", std::numbers::e},
    {"tau", 2 * std::numbers::pi},
    {"inf", infinity},
    {"nan", not_a_number},
});

constexpr auto complex_constants = std::to_array<NamedNumber<std::complex<double>>>({
    {"cmath.infj", {0, infinity}},
    {"cmath.nanj", {0, not_a_number}},
});

constexpr auto integer_constants = std::to_array<NamedNumber<std::int64_t>>({
    {"sys.maxsize", std::numeric_limits<std::int64_t>::max()},

    {"torch.strided", 0},
    {"torch.sparse_coo", 1},
    {"torch.sparse_csr", 2},
    {"torch.sparse_csc", 4},
    {"torch.sparse_bsr", 5},
    {"torch.sparse_bsc", 6},
    {"torch.jagged", 7},

    {"torch.contiguous_format", 0},
    {"torch.legacy_contiguous_format", 0},
    {"torch.preserve_format", 1},
    {"torch.channels_last", 2},
    {"torch.channels_last_3d", 3},

    {"torch._prims_common.ELEMENTWISE_TYPE_PROMOTION_KIND.DEFAULT", 0},
    {"torch._prims_common.ELEMENTWISE_TYPE_PROMOTION_KIND.NO_OPMATH", 1},
    {"torch._prims_common.ELEMENTWISE_TYPE_PROMOTION_KIND.INT_TO_FLOAT", 2},
    {"torch._prims_common.ELEMENTWISE_TYPE_PROMOTION_KIND.ALWAYS_BOOL", 3},
    {"torch._prims_common.ELEMENTWISE_TYPE_PROMOTION_KIND.COMPLEX_TO_FLOAT", 4},
    {"torch._prims_common.ELEMENTWISE_TYPE_PROMOTION_KIND.BOOL_TO_LONG", 5},

    // No tensor has these dtypes, but scripts compare against them.
    {"torch.complex32", 8},
    {"torch.chalf", 8},
    {"torch.qint8", 12},
    {"torch.quint8", 13},
    {"torch.qint32", 14},
    {"torch.float8_e5m2", 23},
    {"torch.float8_e4m3fn", 24},
    {"torch.uint16", 27},
    {"torch.uint32", 28},
    {"torch.uint64", 29},
});

template <typename Table>
std::optional<Value> find_number(const Table& table, std::string_view name) {
  const auto row = std::ranges::find(table, name, &Table::value_type::name);
  return row == table.end() ? std::nullopt : std::optional<Value>(row->value);
}

}  // namespace

std::optional<Value> find_known_constant(std::string_view dotted_name) {
  const auto [module, name] = llvm::StringRef(dotted_name).split('.');
  if (dotted_name == "torch.backends.cudnn.enabled" ||
      dotted_name == "torch.backends.mkldnn.enabled") {
    return Value(true);
  }
  if (module == "torch") {
    if (const std::optional<DType> dtype = find_dtype(name)) {
      return Value(*dtype);
    }
    if (name == "newaxis") {
      return Value();
    }
  }
  if (module == "math" || module == "cmath" || module == "torch" || module == "numpy") {
    if (std::optional<Value> real = find_number(real_constants, name)) {
      return real;
    }
  }
  return module == "cmath" ? find_number(complex_constants, dotted_name)
                           : find_number(integer_constants, dotted_name);
}

}  // namespace taper::frontend
