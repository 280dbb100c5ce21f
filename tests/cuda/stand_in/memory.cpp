#include "tests/cuda/stand_in/memory.h"

#include <algorithm>
#include <csignal>
#include <string_view>

#include <cuda.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/cuda/stand_in/refusal.h"

namespace taper::simulated {
namespace {

constexpr std::size_t address_space_bytes = std::size_t{1} << 37;
constexpr std::size_t promised_alignment = 256;

/// Whole pages that hold the range and no other allocation.
Range pages_of(Range range) {
  const auto page = static_cast<std::size_t>(getpagesize());
  return {range.begin / page * page, (range.end + page - 1) / page * page};
}

/// The process crashes as it would with a real GPU, but first says why.
void explain_crashes_in(Range device_addresses) {
  static const Range watched = device_addresses;
  static struct sigaction previous;

  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  action.sa_sigaction = [](int signal, siginfo_t* cause, void* /*context*/) {
    constexpr std::string_view message = "simulated GPU: host code touched device memory\n";
    if (watched.contains(Range::of(cause->si_addr, 1))) {
      std::ignore = write(STDERR_FILENO, message.data(), message.size());
    }
    sigaction(signal, &previous, nullptr);
  };
  sigaction(SIGSEGV, &action, &previous);
}

}  // namespace

void fill_with_garbage(Range range) {
  std::ranges::fill_n(range.data(), range.size(), std::byte{0xf7});
  for (std::uintptr_t high = range.begin | 1; high < range.end; high += 2) {
    range.data()[high - range.begin] = std::byte{0x7f};
  }
}

DeviceMemory::DeviceMemory() {
  void* const first = mmap(nullptr, address_space_bytes, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(first != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY, "cannot reserve address space");
  reserved_ = Range::of(first, address_space_bytes);
  next_ = reserved_.begin;
  explain_crashes_in(reserved_);
}

std::uintptr_t DeviceMemory::allocate(std::size_t bytes) {
  require(bytes > 0, CUDA_ERROR_INVALID_VALUE, "cannot allocate 0 bytes");
  const std::size_t capacity = setting("TAPER_SIMULATED_MEMORY", std::int64_t{8} << 30);
  const Range range{next_ + promised_alignment, next_ + promised_alignment + bytes};
  if (bytes > capacity || live_bytes_ > capacity - bytes || !reserved_.contains(range)) {
    throw Refusal<CUresult>{CUDA_ERROR_OUT_OF_MEMORY};
  }

  const Range pages = pages_of(range);
  mprotect(pages.data(), pages.size(), PROT_READ | PROT_WRITE);
  fill_with_garbage(range);
  mprotect(pages.data(), pages.size(), PROT_NONE);

  next_ = pages.end;
  live_bytes_ += bytes;
  allocations_[range.begin] = {range};
  return range.begin;
}

void DeviceMemory::require_room() {
  free(allocate(4096));
}

void DeviceMemory::free(std::uintptr_t address) {
  const auto found = allocations_.find(address);
  require(found != allocations_.end() && found->second.is_live, CUDA_ERROR_INVALID_VALUE,
          "{:#x} is not the start of a live allocation", address);

  const Range pages = pages_of(found->second.range);
  madvise(pages.data(), pages.size(), MADV_DONTNEED);
  live_bytes_ -= found->second.range.size();
  found->second.is_live = false;
}

const DeviceMemory::Allocation* DeviceMemory::nearest(std::uintptr_t address) const {
  const auto after = allocations_.upper_bound(address);
  return after == allocations_.begin() ? nullptr : &std::prev(after)->second;
}

Range DeviceMemory::allocation_of(Range range) const {
  const Allocation* const found = nearest(range.begin);
  return found != nullptr && found->is_live && found->range.contains(range) ? found->range
                                                                            : Range{};
}

std::string DeviceMemory::describe(Range range) const {
  if (!reserves(range)) {
    return fmt::format("{} bytes at {:#x}, which is not device memory", range.size(), range.begin);
  }
  const Allocation* found = nearest(range.begin);
  if (found == nullptr || range.begin >= pages_of(found->range).end) {
    found = nearest(range.begin + promised_alignment);
  }
  if (found == nullptr) {
    return fmt::format("{} bytes at {:#x}, which is not allocated", range.size(), range.begin);
  }
  return fmt::format("{} bytes at offset {} of {} allocation of {} bytes", range.size(),
                     static_cast<std::intptr_t>(range.begin - found->range.begin),
                     found->is_live ? "an" : "a freed", found->range.size());
}

void DeviceMemory::check(Range range, const char* what) const {
  if (allocation_of(range).size() == 0) {
    throw Refusal<CUresult>{CUDA_ERROR_ILLEGAL_ADDRESS,
                            fmt::format("{} is {}", what, describe(range))};
  }
}

DeviceMemory::Open::Open(const DeviceMemory& memory) : used_{memory.reserved_.begin, memory.next_} {
  mprotect(used_.data(), used_.size(), PROT_READ | PROT_WRITE);
}

DeviceMemory::Open::~Open() {
  mprotect(used_.data(), used_.size(), PROT_NONE);
}

}  // namespace taper::simulated
