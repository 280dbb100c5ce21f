#include "backends/cuda/faults.h"

#include <array>

#include "core/cuda/gpu.h"
#include "core/tensor.h"

namespace taper::cuda {
namespace {

struct FaultRecord {
  std::uint64_t site;  // Counts from 1.
  std::array<std::byte, 8> value;
};

}  // namespace

int FaultSites::add(const kernel::Kernel& kernel) {
  const auto first = static_cast<int>(sites_.size()) + 1;
  for (const kernel::Expr& expr : kernel.exprs) {
    if (expr.kind == kernel::ExprKind::Check) {
      sites_.push_back({expr.dtype, kernel.checks[expr.immediate]});
    }
  }
  return first;
}

PreparedCall FaultSites::clearer() {
  return [](std::byte* const* record) { fill_with_zeros(*record, sizeof(FaultRecord)); };
}

PreparedCall FaultSites::reader() const {
  return [sites = sites_](std::byte* const* record) {
    FaultRecord fault{};
    download(reinterpret_cast<std::byte*>(&fault), *record, sizeof fault);
    if (fault.site != 0) {
      const Site& site = sites.at(fault.site - 1);
      throw FailedCheck{site.details, load_element(site.dtype, fault.value.data())};
    }
  };
}

}  // namespace taper::cuda
