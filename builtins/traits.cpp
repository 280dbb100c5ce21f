#include "builtins/traits.h"

#include <array>

#include <llvm/ADT/STLExtras.h>

namespace taper {
namespace {

constexpr auto layout_changers =
    symbols("aten::_resize_output_", "aten::addbmm_", "aten::as_strided_", "aten::resize_",
            "aten::resize_as_", "aten::set_", "aten::set_data", "aten::squeeze_", "aten::swapaxes_",
            "aten::swapdims_", "aten::t_", "aten::transpose_", "aten::unsqueeze_", "prims::set_");

constexpr auto identity_observers =
    symbols("aten::as_strided", "aten::as_strided_copy", "aten::as_strided_scatter",
            "aten::data_ptr", "aten::hash", "aten::is_set_to", "aten::storage_offset", "prim::id");

constexpr auto reinterpreters =
    symbols("aten::view", "aten::view_as_complex", "aten::view_as_complex_copy", "aten::view_copy",
            "prims::reinterpret");

constexpr auto shaped_by_data =
    symbols("aten::_unique2", "aten::argwhere", "aten::bincount", "aten::index", "aten::index_put",
            "aten::index_put_", "aten::masked_scatter", "aten::masked_select", "aten::nonzero",
            "aten::nonzero_numpy", "aten::one_hot", "aten::repeat_interleave",
            "aten::unique_consecutive", "aten::unique_dim");

constexpr auto dtype_readers =
    symbols("aten::element_size", "aten::is_complex", "aten::is_floating_point", "aten::is_signed",
            "prim::dtype", "prim::itemsize");

constexpr auto kind_readers =
    symbols("aten::cudnn_is_acceptable", "aten::get_device", "aten::is_conj",
            "aten::is_distributed", "aten::is_inference", "aten::is_neg", "aten::is_pinned",
            "aten::result_type", "prim::device", "prim::indexed_dims", "prim::is_cpu",
            "prim::is_cuda", "prim::is_meta", "prim::is_mkldnn", "prim::is_mps", "prim::is_nested",
            "prim::is_quantized", "prim::is_sparse", "prim::is_sparse_csr", "prim::is_vulkan",
            "prim::is_xla", "prim::is_xpu", "prim::layout", "prims::is_number", "prims::kind");

constexpr auto tape_users =
    symbols("aten::detach_", "aten::get_gradients", "aten::is_grad_enabled", "aten::is_leaf",
            "aten::requires_grad_", "aten::retain_grad", "aten::retains_grad",
            "aten::set_grad_enabled", "prim::EnterGradMode", "prim::ExitGradMode", "prim::grad",
            "prim::requires_grad", "prims::backward", "prims::gradients");

constexpr auto detachers =
    symbols("aten::_no_grad_embedding_renorm_", "aten::_no_grad_fill_", "aten::_no_grad_normal_",
            "aten::_no_grad_uniform_", "aten::_no_grad_zero_", "aten::data", "aten::detach",
            "aten::detach_copy", "aten::embedding_renorm_", "aten::empty_like", "aten::full_like",
            "aten::new_empty", "aten::new_empty_strided", "aten::new_full", "aten::new_ones",
            "aten::new_zeros", "aten::ones_like", "aten::rand_like", "aten::randint_like",
            "aten::randn_like", "aten::zeros_like", "prim::data");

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
  declare(Trait::Reinterprets, reinterpreters);
  declare(Trait::ShapeFromData, shaped_by_data);
  declare(Trait::CrossesDevices, symbols("aten::copy", "aten::copy_"));
  declare(Trait::HasSizesBuiltIn, symbols("prims::reduce", "prims::view"));
  declare(Trait::ChangesTheCall, symbols("aten::_assert", "aten::manual_seed"));
  declare(Trait::MayBeWide, symbols("aten::format", "aten::percentFormat", "aten::format_value"));
  declare(Trait::UsesTape, tape_users);
  declare(Trait::TakesGradients, symbols("aten::backward", "aten::dist_backward", "aten::grad"));
  declare(Trait::Detaches, detachers);
  declare(Trait::ReadsKinds, kind_readers);
  declare(Trait::ReadsDType, dtype_readers);
  declare(Trait::ReadsRank, symbols("aten::dim", "aten::ndimension"));
  return traits;
}

}  // namespace taper
