// A plan: a flat list of launches, the memory that they use, and the calls that it serves.
// It is plain data. Each size in it is a position in a table that is filled in for each call.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include "backends/launch.h"
#include "planner/extraction.h"

namespace taper {

struct Buffer {
  enum class Place : std::uint8_t {
    Argument,  ///< The tensor in `slot`.
    Constant,  ///< The tensor in `constant`.
    Literal,   ///< Entry `offset` of the plan's literals.
    Size,      ///< Entry `offset` of the table.
    Number,    ///< At `offset` in the arena, where each run puts the number in `slot`.
    Arena,     ///< At `offset` in its device's arena.
    Result,    ///< New storage in each run.
  };

  Place place;
  DType dtype;
  Slot slot = no_slot;
  SizeRef offset = 0;
  SizeRef bytes = 0;
  Value constant{};
  Device device = Device::CPU;
  bool is_written = false;
};

/// Immutable, so many threads may run it, each with an arena of its own.
struct Plan {
  struct Address {
    std::uint32_t buffer;
    SizeRef bytes;
  };

  struct Launch {
    std::shared_ptr<const Code> code;
    std::vector<Address> addresses{};
    std::vector<SizeRef> parameters{};
  };

  /// A tensor, list or tuple that is built after the launches.
  struct Product {
    Slot slot;
    Value::Kind kind;
    std::vector<Slot> items{};

    std::uint32_t buffer = 0;
    DType dtype = DType::Float32;
    bool is_number = false;
    SizeRef offset = 0;
    llvm::SmallVector<SizeRef, 8> dims{};  ///< Its sizes, and then its strides.
  };

  HostProgram host;
  SizeProgram sizes;
  std::vector<Slot> seeds;
  std::vector<Slot> outputs;
  std::vector<Buffer> buffers;
  std::vector<std::complex<double>> literals;  ///< Cells wide enough for any element.
  std::vector<Launch> launches;
  std::vector<Product> products;
  std::array<SizeRef, 2> arena_bytes{};  ///< By device.

  /// Roughly how much memory the plan itself takes.
  std::size_t footprint() const;
  /// And how much its library calls keep besides.
  std::size_t held_bytes() const;
};

/// Gives a buffer to each step that a launch or a product names, and takes over the guards
/// on its sizes.
Plan assemble_plan(Extraction source, llvm::ArrayRef<Launch> launches);

}  // namespace taper
