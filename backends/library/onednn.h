// Runs a oneDNN primitive on strided float32 tensors, from many threads at once.
#pragma once

#include <optional>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "backends/library/onednn_loader.h"
#include "backends/library/routines.h"

namespace taper::routines {

/// The layout must be dense, or a box within one that is.
dnnl::memory::desc describe(const Layout& layout);

/// Leaves the layout to the primitive.
dnnl::memory::desc describe_any(ShapeRef sizes);

/// The tensors of a product or a convolution.
struct DnnlOperands {
  Tensor input;
  Tensor weight;
  std::optional<Tensor> bias;
  /// The result's channels or columns are innermost, and one row of them starts this far after the
  /// last. It may have fewer than that.
  std::int64_t result_line;
};

using DnnlDescriber =
    llvm::function_ref<dnnl::primitive_desc(const dnnl::primitive_attr&, const dnnl::engine&)>;

/// Prepares the primitive that `describe_primitive` asks for, to run on one thread. An operand that
/// is not in the layout that it wants is copied: once if it is a constant weight, and otherwise at
/// each call.
PreparedCall prepare_dnnl(const DnnlOperands& operands, Holdings& holdings,
                          DnnlDescriber describe_primitive);

/// Throws unless `status` is success.
void check_dnnl(dnnl_status_t status);

}  // namespace taper::routines
