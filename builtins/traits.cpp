#include "builtins/traits.h"

#include <array>

#include <llvm/ADT/STLExtras.h>

namespace taper {
namespace {

template <typename... Names>
consteval auto symbols(Names... names) {
  return std::array{symbol_named(names)...};
}

constexpr auto layout_changers =
    symbols("aten::_resize_output_", "aten::addbmm_", "aten::as_strided_", "aten::resize_",
            "aten::resize_as_", "aten::set_", "aten::set_data", "aten::squeeze_", "aten::swapaxes_",
            "aten::swapdims_", "aten::t_", "aten::transpose_", "aten::unsqueeze_", "prims::set_");

constexpr auto identity_observers =
    symbols("aten::as_strided", "aten::as_strided_copy", "aten::as_strided_scatter",
            "aten::data_ptr", "aten::hash", "aten::is_set_to", "aten::storage_offset", "prim::id");

constexpr auto shaped_by_data =
    symbols("aten::_unique2", "aten::argwhere", "aten::bincount", "aten::index", "aten::index_put",
            "aten::index_put_", "aten::masked_scatter", "aten::masked_select", "aten::nonzero",
            "aten::nonzero_numpy", "aten::one_hot", "aten::repeat_interleave",
            "aten::unique_consecutive", "aten::unique_dim");

constexpr auto dtype_readers =
    symbols("aten::element_size", "aten::is_complex", "aten::is_floating_point", "aten::is_signed",
            "prim::dtype", "prim::itemsize");

constexpr auto kind_readers = symbols(
    "aten::cudnn_is_acceptable", "aten::get_device", "aten::is_conj", "aten::is_distributed",
    "aten::is_inference", "aten::is_neg", "aten::is_pinned", "aten::result_type",
    "aten::retains_grad", "prim::device", "prim::grad", "prim::indexed_dims", "prim::is_cpu",
    "prim::is_cuda", "prim::is_meta", "prim::is_mkldnn", "prim::is_mps", "prim::is_nested",
    "prim::is_quantized", "prim::is_sparse", "prim::is_sparse_csr", "prim::is_vulkan",
    "prim::is_xla", "prim::is_xpu", "prim::layout", "prims::is_number");

}  // namespace

Traits traits_of(Symbol symbol) {
  Traits traits;
  const auto declare = [&](Trait trait, const auto& holders) {
    if (llvm::is_contained(holders, symbol)) {
      traits.add(trait);
    }
  };
  declare(Trait::ChangesLayout, layout_changers);
  declare(Trait::ObservesIdentity, identity_observers);
  declare(Trait::ShapeFromData, shaped_by_data);
  declare(Trait::CrossesDevices, symbols("aten::copy", "aten::copy_"));
  declare(Trait::HasSizesBuiltIn, symbols("prims::reduce", "prims::view"));
  declare(Trait::ChangesTheCall, symbols("aten::_assert", "aten::manual_seed"));
  declare(Trait::MayBeWide, symbols("aten::format", "aten::percentFormat", "aten::format_value"));
  declare(Trait::ReadsKinds, kind_readers);
  declare(Trait::ReadsDType, dtype_readers);
  declare(Trait::ReadsRank, symbols("aten::dim", "aten::ndimension"));
  return traits;
}

}  // namespace taper
