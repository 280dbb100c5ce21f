// Convolutions and transposed convolutions, with oneDNN, in pieces that threads share.

#include <map>
#include <numeric>

#include <llvm/Support/MathExtras.h>

#include "backends/library/onednn.h"
#include "backends/library/pieces.h"
#include "backends/library/workers.h"

namespace taper::routines {
namespace {

/// The weight as oneDNN orders it: groups if there are several, outputs, inputs, and the kernel.
Tensor grouped_weight(const ConvolutionArguments& call) {
  Layout layout{DType::Float32, call.weight->sizes, call.weight->strides};
  const std::size_t channels = call.groups > 1 ? 1 : 0;
  if (call.groups > 1) {
    layout.sizes[0] /= call.groups;
    layout.strides.insert(layout.strides.begin(), layout.sizes[0] * layout.strides[0]);
    layout.sizes.insert(layout.sizes.begin(), call.groups);
  }
  if (call.transposed) {
    std::swap(layout.sizes[channels], layout.sizes[channels + 1]);
    std::swap(layout.strides[channels], layout.strides[channels + 1]);
  }
  return make_tensor(layout, call.weight->storage, call.weight->offset);
}

dnnl::memory::desc describe_channels_last(ShapeRef sizes) {
  using Tag = dnnl::memory::format_tag;
  constexpr std::array tags = {Tag::nwc, Tag::nhwc, Tag::ndhwc};
  return {sizes.vec(), dnnl::memory::data_type::f32, tags[sizes.size() - 3]};
}

/// The input that some rows of the result need, along one spatial axis, with its own padding.
struct Band {
  Share rows;
  Share inputs;
  std::int64_t before;
  std::int64_t after;
};

Band band_for(const ConvolutionArguments& call, std::size_t axis, Share rows) {
  const std::int64_t size = call.input->sizes[axis + 2];
  const std::int64_t stride = call.stride[axis];
  const std::int64_t padding = call.padding_before[axis];
  const std::int64_t window = ((call.weight->sizes[axis + 2] - 1) * call.dilation[axis]) + 1;
  if (!call.transposed) {
    const Share padded{(rows.begin * stride) - padding,
                       ((rows.end - 1) * stride) - padding + window};
    const Share inputs{std::max<std::int64_t>(padded.begin, 0), std::min(padded.end, size)};
    return {rows, inputs, inputs.begin - padded.begin, padded.end - inputs.end};
  }
  const std::int64_t reach = std::max<std::int64_t>(rows.begin + padding - window + 1, 0);
  const Share inputs{llvm::divideCeilSigned(reach, stride),
                     std::min(((rows.end - 1 + padding) / stride) + 1, size)};
  const std::int64_t before = rows.begin + padding - (inputs.begin * stride);
  return {rows, inputs, before, ((inputs.size() - 1) * stride) + window - before - rows.size()};
}

/// Cuts a convolution by outputs, by images and by bands of rows.
class ConvolutionCutter {
 public:
  explicit ConvolutionCutter(const Request& request)
      : request_(request),
        call_(request.arguments),
        weight_(grouped_weight(call_)),
        result_(request.results[0]) {
    while (axis_ + 3 < result_.rank() && result_.sizes[axis_ + 2] == 1) {
      ++axis_;
    }
  }

  PreparedCall prepare() && {
    const std::int64_t images = result_.sizes[0];
    const std::int64_t outputs = result_.sizes[1];
    const std::int64_t positions =
        call_.transposed ? call_.input->numel() / call_.input->sizes[1] : result_.numel() / outputs;
    const double multiply_adds = static_cast<double>(positions) * weight_->numel();
    const int threads = threads_for((multiply_adds / 16) + result_.numel(), request_.threads);
    const std::int64_t wanted = piece_count(multiply_adds, threads);

    // Whichever of the weight and the input is not cut is read by every thread.
    const bool cuts_weight = call_.groups == 1 && weight_->numel() > 2 * call_.input->numel();
    const std::int64_t slabs = cuts_weight ? slab_count(outputs, threads) : 1;
    const std::int64_t rest = llvm::divideCeilSigned(wanted, slabs);
    const bool has_enough_images = images % rest == 0 || images >= 4 * rest;
    const std::int64_t batches = has_enough_images ? rest : images;
    const std::vector<Band> bands =
        bands_for(has_enough_images ? 1 : rest / std::gcd(rest, images));

    for (std::int64_t batch = 0; batch < batches; ++batch) {
      for (const Band& band : bands) {
        for (std::int64_t slab = 0; slab < slabs; ++slab) {
          add_piece(share_of(batch, batches, images), band,
                    share_of(slab, slabs, outputs, slab_grain));
        }
      }
    }
    return run_in_pieces(std::move(pieces_), call_.bias.has_value(), threads);
  }

 private:
  /// Just one if a band would begin in a gap, or lie wholly in the padding.
  std::vector<Band> bands_for(std::int64_t wanted) const {
    const std::int64_t rows = result_.sizes[axis_ + 2];
    const std::int64_t count = std::min(wanted, rows);
    std::vector<Band> bands;
    bands.reserve(count);
    for (std::int64_t index = 0; index < count; ++index) {
      bands.push_back(band_for(call_, axis_, share_of(index, count, rows)));
    }
    const auto is_odd = [](const Band& band) { return band.inputs.size() <= 0 || band.before < 0; };
    if (count == 1 || llvm::any_of(bands, is_odd)) {
      return {{{0, rows},
               {0, call_.input->sizes[axis_ + 2]},
               call_.padding_before[axis_],
               call_.padding_after[axis_]}};
    }
    return bands;
  }

  void add_piece(Share images, const Band& band, Share outputs) {
    Part input(call_.input);
    input.cut(0, images).cut(axis_ + 2, band.inputs);
    Part result(make_tensor(result_, nullptr));
    result.cut(0, images).cut(1, outputs).cut(axis_ + 2, band.rows);
    Part weight(weight_);
    if (call_.groups == 1) {
      weight.cut(0, outputs);
    }
    std::optional<Part> bias;
    if (call_.bias) {
      bias.emplace(*call_.bias).cut(0, outputs);
    }

    PreparedCall& call = prepared_[{images.size(), band.inputs.size(), band.rows.size(),
                                    band.before, band.after, outputs.begin}];
    if (!call) {
      const DnnlOperands operands{input.tensor(), weight.tensor(),
                                  bias ? std::optional(bias->tensor()) : std::nullopt,
                                  result_.sizes[1]};
      call = call_.transposed
                 ? prepare_piece<dnnl::deconvolution_forward>(dnnl::algorithm::deconvolution_direct,
                                                              operands, result.layout.sizes, band)
                 : prepare_piece<dnnl::convolution_forward>(dnnl::algorithm::convolution_direct,
                                                            operands, result.layout.sizes, band);
    }
    pieces_.push_back({call, input.offset, weight.offset, bias ? bias->offset : 0, result.offset});
  }

  template <typename Forward>
  PreparedCall prepare_piece(dnnl::algorithm algorithm, const DnnlOperands& operands,
                             ShapeRef result, const Band& band) const {
    dnnl::memory::dims before = ShapeRef(call_.padding_before).vec();
    dnnl::memory::dims after = ShapeRef(call_.padding_after).vec();
    before[axis_] = band.before;
    after[axis_] = band.after;

    // oneDNN counts the gaps between the kernel's elements.
    dnnl::memory::dims gaps;
    for (const std::int64_t dilation : call_.dilation) {
      gaps.push_back(dilation - 1);
    }

    const auto describe_primitive = [&](const auto& attributes, const dnnl::engine& engine) {
      const typename Forward::desc operation(
          dnnl::prop_kind::forward_inference, algorithm,
          describe_channels_last(operands.input->sizes), describe_any(operands.weight->sizes),
          operands.bias ? describe_any(result[1]) : dnnl::memory::desc(),
          describe_channels_last(result), ShapeRef(call_.stride).vec(), gaps, before, after);
      return typename Forward::primitive_desc(operation, attributes, engine);
    };
    return prepare_dnnl(operands, request_.holdings, describe_primitive);
  }

  const Request& request_;
  const ConvolutionArguments call_;
  const Tensor weight_;
  const Layout& result_;
  std::size_t axis_ = 0;  // The spatial axis that bands cut.

  std::map<Shape, PreparedCall> prepared_;  // Pieces of one shape and weight share a primitive.
  std::vector<Piece> pieces_;
};

}  // namespace

PreparedCall prepare_convolution(const Request& request) {
  return ConvolutionCutter(request).prepare();
}

}  // namespace taper::routines
