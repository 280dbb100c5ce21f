// The processor that kernels are compiled for.
#pragma once

#include <string>

namespace taper::cpu {

struct Target {
  std::string cpu;
  std::string features;
  int vector_bits;  ///< 128, 256 or 512.

  bool is_for_bundle = false;  ///< Its code keeps an image.

  /// How many floats fill a vector.
  int lanes() const { return vector_bits / 32; }
  /// Two vectors of partial results keep a sum from waiting for its own additions.
  int reduction_lanes() const { return 2 * lanes(); }
};

/// This machine, using vectors of at most `max_vector_bits` unless that is 0.
Target host_target(int max_vector_bits = 0);

/// Any x86-64 processor with AVX2, for 256, or with AVX-512.
Target bundle_target(int vector_bits);

}  // namespace taper::cpu
