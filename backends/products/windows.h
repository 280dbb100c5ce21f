// Where the input of a convolution lies for each position of its result.
#pragma once

#include <array>
#include <cstdint>

#include "backends/products/routine.h"
#include "builtins/library_calls.h"

namespace taper::products {

/// A convolution over fewer than three axes has leading ones of size 1.
using Triple = std::array<std::int64_t, 3>;

Triple spatial(ShapeRef values, std::int64_t absent);

struct Geometry {
  explicit Geometry(const ConvolutionArguments& call);

  std::int64_t taps() const { return kernel[0] * kernel[1] * kernel[2]; }

  Triple kernel;
  Triple stride;
  Triple padding;
  Triple dilation;
  std::int64_t groups;
  std::int64_t inputs;   ///< Channels in a group.
  std::int64_t outputs;  ///< Likewise.
};

/// Shows these channels of a weight as a matrix of inputs by outputs for each tap, in row-major
/// order.
void for_each_tap(const Operand& weight, Share inputs, Share outputs,
                  llvm::function_ref<void(std::int64_t tap, Matrix)> visit);

/// Gives each row of a product, which is a position of the result, a pointer for each tap of the
/// kernel. Taps that follow each other in memory are one segment.
class Windows {
 public:
  /// The input's channels are adjacent. `zeros` holds as many bytes as one row of the kernel
  /// covers.
  Windows(const Geometry& geometry, const Operand& input, const Operand& result,
          const std::byte* zeros, bool may_join);

  std::int64_t segments() const { return geometry_.taps() / joined_; }
  std::int64_t length() const { return geometry_.inputs * joined_; }

  /// What `point_at` needs for each row.
  std::int64_t bytes_per_row() const;

  /// Fills `room` with pointers as `Block` has them. A segment that is partly padding is copied to
  /// the rest of it.
  const std::byte* const* point_at(Share rows, std::byte* room) const;

 private:
  void point_along_line(const std::byte* line, std::int64_t tap, Share columns,
                        const std::byte** pointers, std::byte*& spare) const;

  const Geometry& geometry_;
  const Operand& input_;
  const std::byte* zeros_;
  Triple input_sizes_;
  Triple steps_;  // In bytes.
  Triple result_sizes_;
  std::int64_t joined_;  // Taps in a segment.
};

}  // namespace taper::products
