#include "backends/cpu/image.h"

#include <cstring>

#include <dlfcn.h>
#include <llvm/Support/Memory.h>
#include <sleef.h>

#include "core/error.h"

namespace taper::cpu {

// Asks SLEEF by its own handle, since a host that loads Taper privately hides it from the process.
void* find_import(const std::string& name) {
  static void* const sleef = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&Sleef_expf_u10), &library);
    return dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  return dlsym(name.starts_with("Sleef_") ? sleef : RTLD_DEFAULT, name.c_str());
}

LoadedCode load_image(Image image) {
  using llvm::sys::Memory;
  std::error_code error;
  const auto block = std::make_shared<llvm::sys::OwningMemoryBlock>(Memory::allocateMappedMemory(
      image.bytes.size(), nullptr, Memory::MF_READ | Memory::MF_WRITE, error));
  if (error) {
    fail(ErrorKind::Resource, "cannot allocate memory for a kernel: {}", error.message());
  }
  auto* const start = static_cast<char*>(block->base());
  image.bytes.copy(start, image.bytes.size());
  for (const auto& [offset, name] : image.imports) {
    const auto address = reinterpret_cast<std::uintptr_t>(find_import(name));
    if (address == 0) {
      fail(ErrorKind::Unsupported, "cannot link a kernel: no symbol {}", name);
    }
    std::memcpy(start + offset, &address, sizeof address);
  }
  error = Memory::protectMappedMemory(block->getMemoryBlock(), Memory::MF_READ | Memory::MF_EXEC);
  if (error) {
    fail("cannot make a kernel executable: {}", error.message());
  }
  return {reinterpret_cast<KernelFunction>(start + image.entry), block,
          std::make_shared<const Image>(std::move(image))};
}

}  // namespace taper::cpu
