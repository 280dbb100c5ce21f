// A convolution as a product: a row for each position of the result, whose segments lie in the
// input, times the weight as a matrix.

#include <algorithm>
#include <functional>
#include <mutex>
#include <numeric>
#include <optional>
#include <vector>

#include <llvm/Support/MathExtras.h>

#include "backends/products/winograd.h"
#include "core/value.h"

namespace taper::products {
namespace {

// For the pointers of one block, and its copies of segments at the edges.
constexpr std::int64_t max_window_bytes = 1 << 20;
// With more channels, a tap is long enough by itself.
constexpr std::int64_t max_joined_channels = 32;
// A depthwise block reads each input several times, so it is kept small.
constexpr std::int64_t max_depthwise_rows = 16 * tile_rows;
// So that a panel's transposed rows stay in the nearest cache.
constexpr std::int64_t packed_rows_at_once = 128;

std::int64_t positions_in(ShapeRef sizes) {
  return std::accumulate(sizes.begin() + 2, sizes.end(), sizes[0], std::multiplies());
}

// The input with its channels adjacent, which is a copy if need be.
class ChannelsLast {
 public:
  ChannelsLast(const Operand& input, int threads)
      : operand(input),
        copy_(input.sizes[1] > 1 && input.strides[1] != 1
                  ? positions_in(input.sizes) * input.sizes[1] * input.element_size
                  : 0) {
    if (copy_.as<std::byte>() == nullptr) {
      return;
    }
    const std::int64_t channels = input.sizes[1];
    const std::int64_t width = input.sizes.back();
    strides_.assign(input.rank(), 1);
    std::int64_t reach = channels;
    for (std::size_t axis = input.rank(); axis-- > 2; reach *= input.sizes[axis]) {
      strides_[axis] = reach;
    }
    strides_[0] = reach;
    operand.data = copy_.as<std::byte>();
    operand.strides = strides_;

    // Each item is then one line of an image, with a row for each of its positions.
    Shape sizes(input.sizes);
    Shape steps(input.strides);
    std::rotate(sizes.begin() + 1, sizes.begin() + 2, sizes.end());
    std::rotate(steps.begin() + 1, steps.begin() + 2, steps.end());
    const Operand lines{input.data, sizes, steps, input.element_size};
    const std::int64_t pixel = channels * input.element_size;
    share_out(positions_in(input.sizes) / width, static_cast<double>(input.sizes[0] * reach),
              threads, [&](Share share) {
                for (std::int64_t line = share.begin; line < share.end; ++line) {
                  copy_matrix(lines.item(line), width, channels, input.element_size,
                              operand.data + (line * width * pixel), pixel);
                }
              });
  }

  Operand operand;

 private:
  routines::Scratch copy_;
  Shape strides_;
};

class Convolution : public Routine {
 public:
  Convolution(const Request& request, const ConvolutionArguments& call)
      : tiles_(request.tiles_for(call.weight->dtype)),
        threads_(request.threads),
        geometry_(call),
        is_depthwise_(is_floating(call.weight->dtype) && geometry_.groups > 1 &&
                      geometry_.inputs == 1 && geometry_.outputs == 1),
        items_(is_depthwise_ ? 1 : geometry_.groups),
        zeros_(geometry_.inputs * std::max(geometry_.groups, geometry_.kernel[2]) * tiles_.size),
        weight_(call.weight),
        shared_(request.weights) {
    if (weight_->storage) {
      packed(method_for(request.result.sizes), operand_of(tensor_of(weight_)));
    }
  }

  void run(llvm::ArrayRef<Operand> operands, const Output& output) const override {
    const ChannelsLast input(operands[0], threads_);
    const DenseVector bias(operands.size() > 2 ? &operands[2] : nullptr);
    const Windows windows(geometry_, input.operand, output.tensor, zeros_.data(),
                          geometry_.groups == 1 && geometry_.inputs < max_joined_channels);
    const Method method = method_for(output.tensor.sizes);
    const std::shared_ptr<Storage> weight = packed(method, operands[1]);
    if (method == Direct) {
      return convolve(windows, weight->data, bias, output);
    }

    std::once_flag once;
    std::shared_ptr<Storage> plain;
    const auto compute_directly = [&](Share rows, Block block) {
      std::call_once(once, [&] { plain = packed(Direct, operands[1]); });
      const routines::Scratch room(rows.size() * windows.bytes_per_row());
      block.pointers = windows.point_at(rows, room.as<std::byte>());
      describe_item(block, windows, 0, plain->data, bias);
      multiply(tiles_, block);
    };
    convolve_by_winograd({geometry_, input.operand, panels_of(method, weight->data), bias.at(0),
                          zeros_.data(), output, compute_directly},
                         threads_);
  }

 private:
  enum Method : std::uint8_t { Direct, Winograd };

  Method method_for(ShapeRef result) const {
    return is_floating(weight_->dtype) &&
                   suits_winograd(geometry_, tiles_, result, weight_->storage != nullptr)
               ? Winograd
               : Direct;
  }

  // For the direct method, the matrix has a row for each input channel of each tap.
  Panels panels_of(Method method, std::byte* weight, std::int64_t item = 0) const {
    Panels panels = method == Winograd ? winograd_panels(geometry_, tiles_)
                                       : Panels{&tiles_, geometry_.taps() * geometry_.inputs,
                                                weight_->sizes[0] / items_};
    panels.data = weight + (item * panels.bytes());
    return panels;
  }

  // A constant is packed once for each method that the sizes call for.
  std::shared_ptr<Storage> packed(Method method, const Operand& weight) const {
    const std::int64_t bytes = items_ * panels_of(method, nullptr).bytes();
    const auto pack = [&](std::byte* target) {
      method == Winograd ? pack_for_winograd(weight, panels_of(method, target), threads_)
                         : pack_taps(weight, target);
    };
    if (!weight_->storage) {
      const auto scratch = std::make_shared<routines::Scratch>(bytes);
      pack(scratch->as<std::byte>());
      return std::make_shared<Storage>(
          Storage{scratch->as<std::byte>(), bytes, Device::CPU, scratch});
    }
    const std::scoped_lock lock(mutex_);
    if (!packed_[method]) {
      packed_[method] = shared_.find_or_pack(
          weight_, method == Winograd ? "Winograd" : fmt::format("{} groups", geometry_.groups),
          bytes, pack);
    }
    return packed_[method];
  }

  void pack_taps(const Operand& weight, std::byte* target) const {
    const Panels first = panels_of(Direct, target);
    share_out(items_ * first.count(), static_cast<double>(items_ * first.bytes()), threads_,
              [&](Share share) {
                for (std::int64_t index = share.begin; index < share.end; ++index) {
                  const auto [item, panel] = std::div(index, first.count());
                  pack_panel(weight, panels_of(Direct, target, item), item, panel * tiles_.panel);
                }
              });
  }

  void pack_panel(const Operand& weight, const Panels& panels, std::int64_t item,
                  std::int64_t column) const {
    const std::int64_t chunk = llvm::divideCeilSigned(packed_rows_at_once, geometry_.taps());
    const std::int64_t start = item * panels.columns;
    const Share outputs{start + column, start + std::min(column + tiles_.panel, panels.columns)};
    for (std::int64_t first = 0; first < geometry_.inputs; first += chunk) {
      const Share inputs{first, std::min(first + chunk, geometry_.inputs)};
      for_each_tap(weight, inputs, outputs, [&](std::int64_t tap, Matrix source) {
        const std::int64_t row = tap * geometry_.inputs;
        panels.pack(source, {row + inputs.begin, row + inputs.end}, column);
      });
    }
  }

  void describe_item(Block& block, const Windows& windows, std::int64_t item, std::byte* weight,
                     const DenseVector& bias) const {
    block.segments = windows.segments();
    block.length = windows.length();
    block.pointer_offset = item * geometry_.inputs * tiles_.size;
    block.panels = panels_of(Direct, weight, item);
    block.bias = bias.at(item * geometry_.outputs * tiles_.size);
  }

  void convolve(const Windows& windows, std::byte* weight, const DenseVector& bias,
                const Output& output) const {
    const Panels panels = panels_of(Direct, weight);
    Grid grid{tiles_,         items_,       positions_in(output.tensor.sizes),
              panels.columns, panels.depth, true};
    grid.most_rows = std::clamp<std::int64_t>(max_window_bytes / windows.bytes_per_row(), tile_rows,
                                              is_depthwise_ ? max_depthwise_rows : max_block_rows);
    grid.prefer_whole_rows();

    for_each_share(grid, threads_, output, [&](Blocks& blocks) {
      const routines::Scratch room(grid.most_rows * windows.bytes_per_row());
      while (blocks.next()) {
        if (blocks.has_new_rows) {
          blocks.block.pointers = windows.point_at(blocks.rows, room.as<std::byte>());
        }
        describe_item(blocks.block, windows, blocks.item, weight, bias);
        (is_depthwise_ ? multiply_depthwise : multiply)(tiles_, blocks.block);
      }
    });
  }

  const Tiles& tiles_;
  int threads_;
  Geometry geometry_;
  bool is_depthwise_;
  std::int64_t items_;
  std::vector<std::byte> zeros_;

  Tensor weight_;  // It has elements only if it is a constant.
  PackedWeights& shared_;
  mutable std::mutex mutex_;
  mutable std::array<std::shared_ptr<Storage>, 2> packed_;
};

}  // namespace

std::unique_ptr<Routine> make_convolution(const Request& request) {
  return std::make_unique<Convolution>(request, ConvolutionArguments(request.arguments));
}

}  // namespace taper::products
