// A kernel's machine code in a form that loads with no linker.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "backends/cpu/abi.h"

namespace taper::cpu {

/// It runs at any address.
struct Image {
  std::string bytes;
  std::uint32_t entry = 0;
  /// Where the address of each function that it calls belongs.
  std::vector<std::pair<std::uint32_t, std::string>> imports{};
};

/// Machine code, which is freed with its last owner.
struct LoadedCode {
  KernelFunction function = nullptr;
  std::shared_ptr<void> memory{};
  std::shared_ptr<const Image> image{};  ///< If it was loaded from one.
};

LoadedCode load_image(Image image);

/// A function of SLEEF or the C library, or null.
void* find_import(const std::string& name);

}  // namespace taper::cpu
