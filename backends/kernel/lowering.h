// The inside of `lower`, which three files share.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "backends/kernel/builder.h"
#include "backends/kernel/lower.h"

namespace taper::kernel {

/// A complex element is lowered as two reals: part 0 and part 1. A real one has only part 0.
inline int part_count(DType dtype) {
  return is_complex(dtype) ? 2 : 1;
}

/// One attempt at a kernel. From the first obstacle that it meets, it only winds down.
class Lowering {
 public:
  Lowering(const Trace& trace, llvm::ArrayRef<Placement> placements, const Domain& domain,
           const Machine& machine);

  Lowered run(llvm::ArrayRef<StepId> roots) &&;

 private:
  // Storing the roots, in lower.cpp.
  ExprId stop(Lowered obstacle, DType dtype = DType::Int64);
  Index domain_index(SizesRef sizes);
  Affine root_position(StepId root);
  void store_root(StepId root);
  void check_write(const Step& write);
  AxisSet order_along(const Index& index, ShapeRef dims);
  ExprId scan(const Step& step, const Index& index, int part);
  void scatter(const Step& step, const Index& index, int part);

  // Reading and inlining operands, in lower_operands.cpp.
  std::uint32_t access(const View& view, const Affine& position, int part);
  std::pair<std::uint32_t, ExprId> indexed_access(const Step& step, const Index& index, int part);
  ExprId read(const View& view, const Index& index, int part);
  ExprId read(const View& view, const Affine& position, int part);
  View as_shared_number(View view);
  ExprId element(StepId id, const Affine& position, int part);
  bool is_worth_inlining(StepId id, int part);
  Index index_into(StepId id, const Affine& position);
  ExprId compute(StepId id, const Affine& position, int part);
  ExprId elementwise(StepId id, const Affine& position, int part);
  ExprId concatenate(StepId id, Index index, int part);

  // In lower_reductions.cpp.
  ExprId reduce(StepId id, Index index, int part);
  bool add_reduction_loops(Affine& coordinate, Size extent, Size step, bool is_joined,
                           Order& order);
  void check_order(StepId id, const Order& order);
  ExprId unroll(const Step& step, Index index, int part);

  struct Visit {
    Affine position;
    int part;
    ExprId expr;
    std::int64_t iterations;
  };

  llvm::ArrayRef<Step> steps_;
  llvm::ArrayRef<Placement> placements_;
  llvm::ArrayRef<StepId> roots_;
  const Domain& domain_;
  const Machine& machine_;

  std::optional<Lowered> obstacle_;
  Kernel kernel_;
  Builder builder_{kernel_};
  AxisSet domain_axes_ = 0;
  std::optional<AxisSet> rows_;  // Fixed by the first reduction.
  std::unordered_map<StepId, llvm::SmallVector<Visit, 1>> visits_;
  std::map<std::tuple<Slot, DType, std::int64_t, const Polynomial*>, StepId> numbers_;
  std::vector<std::pair<StepId, Order>> orders_;

  // Of the loops around the expression being lowered.
  std::int64_t iterations_ = 1;
  AxisSet sequential_ = 0;
};

}  // namespace taper::kernel
