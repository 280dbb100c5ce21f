// The operators that read and change a tape, as they behave in a program that keeps none.
// `trace/gradients/` has what they do in one that does.

#include "builtins/host/thunk.h"
#include "core/error.h"

namespace taper::host {
namespace {

void leave_as_it_is() {}

void missing_gradient(const HostCall& call) {
  if (call.node->output()->type.is(ir::TypeKind::Tensor)) {
    fail(
        "this tensor has no gradient: .grad is None until backward() reaches a leaf that "
        "requires grad, or a tensor that has called retain_grad()");
  }
  call.result() = {};
}

void refuse_without_tape() {
  fail("no tensor requires grad");
}

constexpr HostKind effect = HostKind::Effect;

constexpr auto gradient_rows = std::to_array<Row>({
    {"aten::is_grad_enabled() -> bool", constant_result<false>, effect},
    {"aten::set_grad_enabled(bool val) -> ()", thunk<leave_as_it_is>, effect},
    // What a `with` statement becomes. The first gives the mode that the second is to restore.
    {"prim::EnterGradMode(bool is_enabled) -> bool", constant_result<false>, effect},
    {"prim::ExitGradMode(bool was_enabled) -> ()", thunk<leave_as_it_is>, effect},

    {"aten::requires_grad_(Tensor(a!) self, bool requires_grad=True) -> Tensor(a!)", first_argument,
     effect},
    {"aten::detach_(Tensor(a!) self) -> Tensor(a!)", first_argument, effect},
    {"aten::retain_grad(Tensor(a!) self) -> ()", thunk<refuse_without_tape>, effect},
    {"prim::requires_grad(Tensor a) -> bool", constant_result<false>, effect},
    {"aten::is_leaf(Tensor self) -> bool", constant_result<true>, effect},
    {"aten::retains_grad(Tensor self) -> bool", constant_result<false>, effect},
    {"prim::grad.defined(Tensor a) -> Tensor(*)", missing_gradient, effect},
    {"prim::grad(Tensor a) -> Tensor(*)?", missing_gradient, effect},

    {"prims::gradients(Tensor[] outputs, Tensor[] seeds, bool keeps_graph, bool creates_graph, "
     "Tensor[] inputs) -> Tensor?[]",
     thunk<refuse_without_tape>, effect},
    {"prims::backward(Tensor[] outputs, Tensor[] seeds, bool keeps_graph, bool creates_graph, "
     "int? context) -> ()",
     thunk<refuse_without_tape>, effect},
    {"aten::get_gradients(int context_id) -> Dict(Tensor, Tensor)", thunk<refuse_without_tape>,
     effect},
});

}  // namespace

llvm::ArrayRef<Row> gradient_operators() {
  return gradient_rows;
}

}  // namespace taper::host
