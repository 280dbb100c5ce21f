#include "backends/products/winograd.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <llvm/Support/MathExtras.h>

#include "core/budget.h"

namespace taper::products {
namespace {

constexpr std::int64_t points = std::int64_t{winograd_span} * winograd_span;
constexpr std::int64_t min_winograd_channels = 32;

// With fewer patches, reading the weight, which is four times as large, takes longer than using it.
constexpr std::int64_t patches_to_hide_weight = 21;
// What transforming the weight in each call costs, in patches.
constexpr std::int64_t patches_to_transform_weight = 64;

constexpr std::int64_t max_band_patches = 5 * tile_rows;
constexpr std::int64_t max_run_patches = 8;

// Keeps a power of two of channels from putting all rows in one set of the cache.
constexpr std::int64_t skew = 64;

std::int64_t patches_along(std::int64_t size) {
  return llvm::divideCeilSigned(size, winograd_step);
}

// Three taps, to their polynomial's value at each point, over the scale that the other transforms
// leave out.
std::array<float, winograd_span> spread_taps(float first, float second, float third) {
  constexpr float a = winograd_near;
  constexpr float b = winograd_far;
  constexpr float near_scale = 1 / (2 * a * a * ((a * a) - (b * b)));
  constexpr float far_scale = 1 / (2 * b * b * ((b * b) - (a * a)));
  const float near = first + (a * a * third);
  const float far = first + (b * b * third);
  return {first * (1 / (a * a * b * b)),      (near + (a * second)) * near_scale,
          (near - (a * second)) * near_scale, (far + (b * second)) * far_scale,
          (far - (b * second)) * far_scale,   third};
}

// `source` holds three rows of `count` floats, and `target` gets six.
void spread_rows(const float* source, std::int64_t source_stride, float* target,
                 std::int64_t target_stride, std::int64_t count) {
#pragma omp simd
  for (std::int64_t index = 0; index < count; ++index) {
    const auto [p0, p1, p2, p3, p4, p5] = spread_taps(source[index], source[source_stride + index],
                                                      source[(2 * source_stride) + index]);
    target[index] = p0;
    target[target_stride + index] = p1;
    target[(2 * target_stride) + index] = p2;
    target[(3 * target_stride) + index] = p3;
    target[(4 * target_stride) + index] = p4;
    target[(5 * target_stride) + index] = p5;
  }
}

// Takes a band of patches through their products, a panel of outputs at a time.
class BandConvolver {
 public:
  BandConvolver(const WinogradCall& call, std::int64_t most_patches)
      : call_(call),
        tiles_(*call.panels.tiles),
        height_(call.output.tensor.sizes[2]),
        width_(call.output.tensor.sizes[3]),
        pixel_bytes_(tiles_.panel * tiles_.size),
        point_stride_(tiles_.padded(call.geometry.inputs) * tiles_.size),
        spread_stride_((points * point_stride_) + skew),
        product_stride_((points * pixel_bytes_) + skew),
        line_stride_(max_run_patches * winograd_step * pixel_bytes_),
        scratch_((most_patches * (spread_stride_ + product_stride_)) +
                 (winograd_step * line_stride_)),
        spread_(scratch_.as<std::byte>()),
        products_(spread_ + (most_patches * spread_stride_)),
        lines_(products_ + (most_patches * product_stride_)) {}

  void spread(Share patches) {
    patches_ = patches;
    const Operand& input = call_.input;
    for (std::int64_t patch = patches.begin; patch < patches.end; ++patch) {
      const auto [image, top, left] = corner_of(patch);
      SpreadWork work{.channels = call_.geometry.inputs,
                      .result = spread_ + ((patch - patches.begin) * spread_stride_),
                      .result_stride = point_stride_};
      auto* pixel = work.pixels.begin();
      for (std::int64_t y = top - call_.geometry.padding[1]; pixel != work.pixels.end(); ++y) {
        const std::int64_t first = left - call_.geometry.padding[2];
        for (std::int64_t x = first; x < first + winograd_span; ++x) {
          const bool is_inside = y >= 0 && y < input.sizes[2] && x >= 0 && x < input.sizes[3];
          *pixel++ = is_inside ? input.data + (image * input.step(0)) + (y * input.step(2)) +
                                     (x * input.step(3))
                               : call_.zeros;
        }
      }
      tiles_.spread_patch(work);
    }
  }

  void convolve(Share columns) const {
    // Lanes past the last output are computed too, so that nothing reads what was never written.
    Block block{.rows = patches_.size(),
                .columns = {columns.begin, columns.begin + tiles_.padded(columns.size())},
                .length = call_.geometry.inputs,
                .panels = call_.panels,
                .result_stride = product_stride_};
    for (std::int64_t point = 0; point < points; ++point) {
      block.left = {spread_ + (point * point_stride_), spread_stride_, tiles_.size};
      block.first_panel_row = point * block.length;
      block.result = products_ + (point * pixel_bytes_);
      multiply(tiles_, block);
    }
    for (std::int64_t patch = patches_.begin; patch < patches_.end;) {
      const std::int64_t across = patches_along(width_);
      const std::int64_t count =
          std::min({max_run_patches, across - (patch % across), patches_.end - patch});
      finish({patch, patch + count}, columns);
      patch += count;
    }
  }

 private:
  std::array<std::int64_t, 3> corner_of(std::int64_t patch) const {
    const auto [row, column] = std::div(patch, patches_along(width_));
    const auto [image, level] = std::div(row, patches_along(height_));
    return {image, level * winograd_step, column * winograd_step};
  }

  // The patches lie side by side.
  void finish(Share run, Share columns) const {
    bool is_finite = true;
    for (std::int64_t patch = run.begin; patch < run.end; ++patch) {
      is_finite &= tiles_.collect_patch(
          {products_ + ((patch - patches_.begin) * product_stride_), columns.size(),
           call_.bias != nullptr ? call_.bias + (columns.begin * tiles_.size) : nullptr,
           lines_ + ((patch - run.begin) * winograd_step * pixel_bytes_), line_stride_});
    }

    const Output& output = call_.output;
    const auto [image, top, left] = corner_of(run.begin);
    for (std::int64_t y = top; y < std::min(top + winograd_step, height_); ++y) {
      const std::int64_t first = (((image * height_) + y) * width_) + left;
      const Share rows{first, first + std::min(run.size() * winograd_step, width_ - left)};
      std::byte* line = lines_ + ((y - top) * line_stride_);
      if (!is_finite) {
        call_.compute_directly(rows, {.rows = rows.size(),
                                      .columns = columns,
                                      .result = line,
                                      .result_stride = pixel_bytes_});
      }
      const Matrix box{line, pixel_bytes_, tiles_.size};
      if (output.is_kept) {
        const std::int64_t stride = call_.geometry.outputs * tiles_.size;
        copy_matrix(box, rows.size(), columns.size(), tiles_.size,
                    output.tensor.data + (first * stride) + (columns.begin * tiles_.size), stride);
      }
      if (output.finish) {
        output.finish(rows, columns, box);
      }
    }
  }

  const WinogradCall& call_;
  const Tiles& tiles_;
  std::int64_t height_;
  std::int64_t width_;
  std::int64_t pixel_bytes_;
  std::int64_t point_stride_;
  std::int64_t spread_stride_;
  std::int64_t product_stride_;
  std::int64_t line_stride_;
  routines::Scratch scratch_;
  std::byte* spread_;    // By patch, point and input channel.
  std::byte* products_;  // By patch, point and output of the panel.
  std::byte* lines_;     // The four rows of results of a run of patches.
  Share patches_{};
};

}  // namespace

bool suits_winograd(const Geometry& geometry, const Tiles& tiles, ShapeRef result,
                    bool is_weight_constant) {
  constexpr Triple ones = {1, 1, 1};
  if (result.size() != 4 || tiles.size != sizeof(float) || geometry.kernel != Triple{1, 3, 3} ||
      geometry.stride != ones || geometry.dilation != ones || geometry.groups > 1 ||
      std::min(geometry.inputs, geometry.outputs) < min_winograd_channels) {
    return false;
  }
  const std::int64_t patches = result[0] * patches_along(result[2]) * patches_along(result[3]);
  const std::int64_t cost = std::max(patches, patches_to_hide_weight) +
                            (is_weight_constant ? 0 : patches_to_transform_weight);
  return cost * points * 5 / 4 < result[0] * result[2] * result[3] * geometry.taps();
}

Panels winograd_panels(const Geometry& geometry, const Tiles& tiles) {
  return {&tiles, points * geometry.inputs, geometry.outputs};
}

void pack_for_winograd(const Operand& weight, const Panels& panels, int threads) {
  constexpr std::int64_t chunk = 16;  // Of input channels.
  constexpr std::int64_t room = chunk * max_tile_vectors * 16;
  const std::int64_t inputs = weight.sizes[1];
  const std::int64_t chunks = llvm::divideCeilSigned(inputs, chunk);
  share_out(
      panels.count() * chunks, static_cast<double>(panels.bytes()), threads, [&](Share share) {
        const routines::Scratch scratch((3 + winograd_span) * room * 3 * sizeof(float));
        auto* const taps = scratch.as<float>();
        float* const halfway = taps + (room * 3 * 3);
        for (std::int64_t unit = share.begin; unit < share.end; ++unit) {
          const std::int64_t column = unit / chunks * panels.tiles->panel;
          const std::int64_t first = unit % chunks * chunk;
          const std::int64_t depth = std::min(chunk, inputs - first);
          const std::int64_t width = std::min(panels.tiles->panel, panels.columns - column);
          for_each_tap(weight, {first, first + depth}, {column, column + width},
                       [&](std::int64_t tap, Matrix source) {
                         Panels{panels.tiles, depth, width,
                                reinterpret_cast<std::byte*>(taps + (tap * room))}
                             .pack(source);
                       });

          const std::int64_t padded = panels.tiles->padded(width);
          auto* const target =
              reinterpret_cast<float*>(panels.data + (panels.at(first, column).data - panels.data));
          for (std::int64_t x = 0; x < 3; ++x) {
            spread_rows(taps + (x * room), 3 * room, halfway + (x * room), 3 * room,
                        depth * padded);
          }
          for (std::int64_t y = 0; y < winograd_span; ++y) {
            spread_rows(halfway + (y * 3 * room), room,
                        target + (y * winograd_span * inputs * padded), inputs * padded,
                        depth * padded);
          }
        }
      });
}

void convolve_by_winograd(const WinogradCall& call, int threads) {
  const Tiles& tiles = *call.panels.tiles;
  const ShapeRef sizes = call.output.tensor.sizes;
  const std::int64_t patches = sizes[0] * patches_along(sizes[2]) * patches_along(sizes[3]);
  const std::int64_t panels = call.panels.count();
  std::int64_t bands = llvm::divideCeilSigned(patches, max_band_patches);
  if (bands * panels % threads != 0 || (bands > 1 && bands % threads != 0)) {
    bands = std::min(patches, llvm::divideCeilSigned(bands, threads) * threads);
  }

  // Each share transforms its patches, so one takes all panels unless that would idle threads.
  const std::int64_t slabs = std::min(panels, llvm::divideCeilSigned(threads, bands));
  const double cycles = static_cast<double>(patches) * static_cast<double>(call.panels.bytes()) /
                        static_cast<double>(2 * tiles.lanes * tiles.size);
  share_out(bands * slabs, cycles, threads, [&](Share units) {
    BandConvolver convolver(call, llvm::divideCeilSigned(patches, bands));
    for (std::int64_t unit = units.begin; unit < units.end; ++unit) {
      convolver.spread(share_of(unit / slabs, bands, patches));
      const Share slab = share_of(unit % slabs, slabs, call.panels.columns, tiles.panel);
      for (std::int64_t column = slab.begin; column < slab.end; column += tiles.panel) {
        check_budget();
        convolver.convolve({column, std::min(column + tiles.panel, slab.end)});
      }
    }
  });
}

}  // namespace taper::products
