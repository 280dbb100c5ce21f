#include "backends/library/onednn.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "backends/library/batch.h"
#include "backends/library/workers.h"
#include "core/error.h"
#include "core/headroom.h"

namespace taper::routines {
namespace {

using Descriptor = dnnl::memory::desc;

ErrorKind kind_of(dnnl_status_t status) {
  return status == dnnl_out_of_memory ? ErrorKind::Resource : ErrorKind::Runtime;
}

/// Calls `work`, with oneDNN's exceptions turned into Taper's.
template <typename Work>
auto with_dnnl(const Work& work) {
  const WithoutOpenmp alone;
  try {
    return work();
  } catch (const dnnl::error& error) {
    fail(kind_of(error.status), "oneDNN {}: {}", error.what(), dnnl_status2str(error.status));
  }
}

/// Tells apart the layouts that oneDNN gives one tensor.
std::string format_name(const Descriptor& descriptor) {
  const dnnl_blocking_desc_t& blocks = descriptor.data.format_desc.blocking;
  return format_shape(ShapeRef(blocks.strides, descriptor.data.ndims)) +
         format_shape(ShapeRef(blocks.inner_blks, blocks.inner_nblks)) +
         format_shape(ShapeRef(blocks.inner_idxs, blocks.inner_nblks));
}

/// Whether each axis steps past all of those inside it, which is what oneDNN takes.
bool has_nested_strides(const Layout& layout) {
  llvm::SmallVector<std::pair<std::int64_t, std::int64_t>, 6> axes;
  for (const auto [stride, size] : llvm::zip(layout.strides, layout.sizes)) {
    if (size > 1) {
      axes.emplace_back(stride, size);
    }
  }
  llvm::sort(axes);
  std::int64_t least = 1;
  return llvm::all_of(axes, [&](const auto& axis) {
    return axis.first >= std::exchange(least, axis.first * axis.second);
  });
}

/// Brings an argument into the layout that a primitive wants.
class DnnlOperand {
 public:
  DnnlOperand(const Tensor& tensor, const Descriptor& wanted, const dnnl::engine& engine)
      : wanted_(wanted), engine_(engine) {
    Layout layout{tensor->dtype, tensor->sizes, tensor->strides};
    if (!has_nested_strides(layout)) {
      scattered_ = Batch::of_vectors(layout, layout.rank() - 1);
      layout = contiguous_layout(layout.dtype, layout.sizes);
    }
    given_ = describe(layout);
    if (given_ != wanted_) {
      reorder_ = dnnl::reorder(dnnl::reorder::primitive_desc(engine, given_, engine, wanted_));
    }
  }

  /// Makes the copy now, if one is needed, rather than at each call.
  void pack(const Tensor& constant, PackedWeights& weights) {
    if (scratch_bytes() > 0) {
      packed_ = weights.find_or_pack(constant, format_name(wanted_), [&] {
        std::shared_ptr<Storage> copy = allocate_storage(scratch_bytes());
        bind(constant->data(), copy->data);
        return copy;
      });
    }
  }

  std::int64_t scratch_bytes() const {
    return !packed_ && (scattered_ || reorder_) ? wanted_.get_size() : 0;
  }

  /// The tensor at `data`, copied to `scratch` if need be.
  dnnl::memory bind(std::byte* data, std::byte* scratch) const {
    if (scratch_bytes() == 0) {
      return {wanted_, engine_, packed_ ? packed_->data : data};
    }

    dnnl::memory target(wanted_, engine_, scratch);
    if (!reorder_) {
      gather(data, reinterpret_cast<float*>(scratch));
      return target;
    }

    const Scratch dense(scattered_ ? given_.get_size() : 0);
    if (scattered_) {
      gather(data, dense.as<float>());
    }
    dnnl::memory source(given_, engine_, scattered_ ? dense.as<std::byte>() : data);
    reorder_.execute(dnnl::stream(engine_), source, target);
    return target;
  }

 private:
  void gather(std::byte* data, float* target) const {
    for (std::int64_t row = 0, rows = scattered_->count(); row < rows; ++row) {
      scattered_->item<float>(data, row).copy_to(target + (row * scattered_->columns));
    }
  }

  Descriptor wanted_;
  Descriptor given_;
  dnnl::engine engine_;
  std::optional<Batch> scattered_;  ///< oneDNN takes neither zero nor negative strides.
  dnnl::reorder reorder_;
  std::shared_ptr<Storage> packed_;
};

struct DnnlCall {
  void run(std::byte* const* tensors) const {
    // A scratchpad that belongs to the primitive cannot be shared between threads.
    const Scratch working(scratchpad.get_size());
    const Scratch input_copy(input.scratch_bytes());
    const Scratch weight_copy(weight.scratch_bytes());
    const Scratch bias_copy(bias ? bias->scratch_bytes() : 0);
    const std::int64_t width = result.data.dims[1];
    const Scratch narrow_result(width < result_line ? result.get_size() : 0);
    std::byte* const target = tensors[bias ? 3 : 2];

    const std::array memories = {
        input.bind(tensors[0], input_copy.as<std::byte>()),
        weight.bind(tensors[1], weight_copy.as<std::byte>()),
        dnnl::memory(result, engine, width < result_line ? narrow_result.as<std::byte>() : target),
        dnnl::memory(scratchpad, engine, working.as<std::byte>()),
        bias ? bias->bind(tensors[2], bias_copy.as<std::byte>()) : dnnl::memory()};
    const std::array<dnnl_exec_arg_t, 5> arguments = {{{DNNL_ARG_SRC, memories[0].get()},
                                                       {DNNL_ARG_WEIGHTS, memories[1].get()},
                                                       {DNNL_ARG_DST, memories[2].get()},
                                                       {DNNL_ARG_SCRATCHPAD, memories[3].get()},
                                                       {DNNL_ARG_BIAS, memories[4].get(true)}}};
    check_dnnl(dnnl_primitive_execute(primitive.get(), dnnl::stream(engine).get(), bias ? 5 : 4,
                                      arguments.data()));

    if (const float* const rows = narrow_result.as<float>()) {
      const auto count = static_cast<std::int64_t>(result.get_size() / sizeof(float)) / width;
      for (std::int64_t row = 0; row < count; ++row) {
        std::copy_n(rows + (row * width), width,
                    reinterpret_cast<float*>(target) + (row * result_line));
      }
    }
  }

  dnnl::engine engine;
  dnnl::primitive primitive;
  DnnlOperand input;
  DnnlOperand weight;
  std::optional<DnnlOperand> bias;
  Descriptor result;
  Descriptor scratchpad;
  std::int64_t result_line;
};

}  // namespace

dnnl::memory::desc describe(const Layout& layout) {
  // An axis of size 1 may have any stride, and oneDNN wants positive ones.
  dnnl::memory::dims strides;
  for (const auto [stride, size] : llvm::zip(layout.strides, layout.sizes)) {
    strides.push_back(size > 1 ? stride : std::clamp<std::int64_t>(stride, 1, layout.numel()));
  }
  return {ShapeRef(layout.sizes).vec(), dnnl::memory::data_type::f32, strides};
}

dnnl::memory::desc describe_any(ShapeRef sizes) {
  return {sizes.vec(), dnnl::memory::data_type::f32, dnnl::memory::format_tag::any};
}

PreparedCall prepare_dnnl(const DnnlOperands& operands, Holdings& holdings,
                          DnnlDescriber describe_primitive) {
  // One takes about three times this, but layers of one shape share theirs.
  constexpr std::size_t primitive_bytes = 64 << 10;
  holdings.bytes += primitive_bytes;
  require_headroom();
  const auto call = with_dnnl([&] {
    const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    const dnnl::primitive_desc chosen = describe_primitive(attributes, engine);

    DnnlOperand weight(operands.weight, chosen.weights_desc(0), engine);
    if (operands.weight->storage) {
      weight.pack(operands.weight, holdings.weights);
    }
    std::optional<DnnlOperand> bias;
    if (operands.bias) {
      bias.emplace(*operands.bias, chosen.weights_desc(1), engine);
    }
    return std::make_shared<const DnnlCall>(DnnlCall{
        engine, dnnl::primitive(chosen), DnnlOperand(operands.input, chosen.src_desc(0), engine),
        weight, bias, chosen.dst_desc(0), chosen.scratchpad_desc(), operands.result_line});
  });
  return [=](std::byte* const* tensors) { with_dnnl([&] { call->run(tensors); }); };
}

void check_dnnl(dnnl_status_t status) {
  if (status != dnnl_success) {
    fail(kind_of(status), "oneDNN failed: {}", dnnl_status2str(status));
  }
}

}  // namespace taper::routines
