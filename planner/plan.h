// A plan: a flat list of launches, and the memory that they use.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "backends/launcher.h"
#include "trace/trace.h"

namespace taper {

/// A place in a buffer. Until memory is assigned, `buffer` is the step that defines the memory.
struct Address {
  std::uint32_t buffer;
  std::int64_t bytes = 0;
  Slot shift = no_slot;  ///< A run-time count of elements of `shift_size` bytes to add.
  std::int64_t shift_size = 0;
};

/// The view's first element.
Address address_of(const View& view);

struct Launch {
  Launcher run;
  std::vector<Address> addresses;
  std::size_t held_bytes = 0;  ///< Of the tables and the like that a library call keeps.
};

struct Buffer {
  enum class Place : std::uint8_t {
    Argument,  ///< The tensor in `slot`.
    Constant,  ///< The tensor in `constant`.
    Literal,   ///< Entry `offset` of the plan's literals.
    Number,    ///< At `offset` in the arena, where each run puts the number in `slot`.
    Arena,     ///< At `offset` in its device's arena.
    Result,    ///< New storage in each run.
  };

  Place place;
  DType dtype;
  Slot slot = no_slot;
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  Value constant{};
  Device device = Device::CPU;
};

/// Immutable, so many threads may run it, each with an arena of its own.
struct Plan {
  HostProgram host;
  std::vector<Slot> seeds;
  std::vector<Buffer> buffers;
  std::vector<std::complex<double>> literals;  ///< Cells wide enough for any element.
  std::vector<Launch> launches;
  std::vector<Product> products;  ///< The step of each view is a buffer here.
  std::int64_t arena_bytes = 0;
  std::int64_t gpu_arena_bytes = 0;

  /// Roughly how much memory the plan itself takes.
  std::size_t footprint() const;
  /// And how much its library calls keep besides.
  std::size_t held_bytes() const;
};

/// Gives a buffer to each step that a launch or a product names. Buffers in the arena share space
/// when their lifetimes allow.
Plan assign_memory(Trace trace, std::vector<Launch> launches);

}  // namespace taper
