// For libraries that do not survive a failed allocation.
#pragma once

#include <cstddef>
#include <new>
#include <tuple>

#include <llvm/Support/Memory.h>

namespace taper {

/// Throws `std::bad_alloc` unless there is ample memory, so that a shortage is almost always met
/// here and not in the code that follows.
inline void require_headroom() {
  constexpr std::size_t headroom = std::size_t{16} << 20;
  using llvm::sys::Memory;
  std::error_code shortage;
  std::ignore = llvm::sys::OwningMemoryBlock(Memory::allocateMappedMemory(
      headroom, nullptr, Memory::MF_READ | Memory::MF_WRITE, shortage));
  if (shortage) {
    throw std::bad_alloc();
  }
}

}  // namespace taper
