// Making composite tensors, taking them apart, and asking a tensor for its kind.

#include "builtins/host/thunk.h"
#include "core/composite.h"
#include "core/error.h"

namespace taper::host {
namespace {

void wrap_parts(const HostCall& call) {
  for (const Value& part : items_of(call[2])) {
    if (!tensor_of(part).storage) {
      throw NotKnownYet{};
    }
  }
  call.result() = make_composite(composite_kind(call[0].to_int()), to_shape(call[1]),
                                 Value::list(items_of(call[2])));
}

Value parts_of_composite(const TensorImpl& tensor) {
  if (tensor.kind == TensorKind::Dense) {
    fail("expected a sparse, nested or quantised tensor, but got a dense one");
  }
  if (!tensor.storage) {
    throw NotKnownYet{};
  }
  return Value::list(items_of(tensor.parts));
}

Int kind_number(const TensorImpl& tensor) {
  return static_cast<Int>(tensor.kind);
}

template <TensorKind... Kinds>
bool has_kind_among(const TensorImpl& tensor) {
  return ((tensor.kind == Kinds) || ...);
}

Int layout_code(const TensorImpl& tensor) {
  constexpr std::array codes = {0, 1, 1, 2, 4, 0, 0};
  return codes.at(static_cast<std::size_t>(tensor.kind));
}

constexpr auto composite_rows = std::to_array<Row>({
    {"prims::wrap(int kind, SymInt[] size, Tensor(a -> *)[] parts) -> Tensor(a -> *)", wrap_parts},
    {"prims::parts(Tensor(a -> *) self) -> Tensor(a)[]", thunk<parts_of_composite>},
    {"prims::kind(Tensor self) -> int", thunk<kind_number>},
    {"prim::layout(Tensor a) -> Layout", thunk<layout_code>},
    {"prim::is_sparse(Tensor a) -> bool",
     thunk<has_kind_among<TensorKind::Coo, TensorKind::CoalescedCoo>>},
    {"prim::is_sparse_csr(Tensor a) -> bool", thunk<has_kind_among<TensorKind::Csr>>},
    {"prim::is_nested(Tensor a) -> bool", thunk<has_kind_among<TensorKind::Nested>>},
    {"prim::is_quantized(Tensor a) -> bool", thunk<has_kind_among<TensorKind::Quantized>>},
});

}  // namespace

llvm::ArrayRef<Row> composite_operators() {
  return composite_rows;
}

}  // namespace taper::host
