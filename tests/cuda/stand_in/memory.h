// The stand-in's device memory, which only the device's own work can touch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#pragma GCC visibility push(default)
namespace taper::simulated {

struct Range {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  static Range of(const void* first, std::size_t bytes) {
    const auto address = reinterpret_cast<std::uintptr_t>(first);
    return {address, address + bytes};
  }

  std::size_t size() const { return end - begin; }
  std::byte* data() const {
    return reinterpret_cast<std::byte*>(begin);  // NOLINT(performance-no-int-to-ptr)
  }
  bool contains(Range inner) const {
    return begin <= inner.begin && inner.begin <= inner.end && inner.end <= end;
  }
  bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
};

/// Fills the range with what is NaN in every floating type, and large in every integer type.
void fill_with_garbage(Range range);

/// No address is used twice, so a use after a free is always seen.
class DeviceMemory {
 public:
  DeviceMemory();

  /// Aligned to 256 bytes and never more, which is all that CUDA promises.
  std::uintptr_t allocate(std::size_t bytes);
  void free(std::uintptr_t address);
  /// Code and the libraries' handles need some of the device's memory too.
  void require_room();

  /// The live allocation that holds all of `range`, or an empty range.
  Range allocation_of(Range range) const;

  /// Says where a range lies that is in no allocation.
  std::string describe(Range range) const;

  /// Throws CUDA_ERROR_ILLEGAL_ADDRESS unless the device may access the range.
  void check(Range range, const char* what) const;

  /// Whether the range is in the device's part of the address space, allocated or not.
  bool reserves(Range range) const { return reserved_.overlaps(range); }

  /// Device memory is mapped only while one of these lives.
  class Open {
   public:
    explicit Open(const DeviceMemory& memory);
    Open(const Open&) = delete;
    ~Open();

   private:
    Range used_;
  };

 private:
  struct Allocation {
    Range range;
    bool is_live = true;
  };

  /// The last allocation that starts at or before the address, if any.
  const Allocation* nearest(std::uintptr_t address) const;

  Range reserved_;
  std::uintptr_t next_;
  std::size_t live_bytes_ = 0;
  std::map<std::uintptr_t, Allocation> allocations_;
};

}  // namespace taper::simulated
#pragma GCC visibility pop
