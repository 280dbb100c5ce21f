#include "backends/cpu/loader.h"

#include <dlfcn.h>
#include <llvm/ExecutionEngine/RTDyldMemoryManager.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Memory.h>
#include <sleef.h>

#include "backends/cpu/llvm_work.h"
#include "core/error.h"

namespace taper::cpu {
namespace {

using llvm::sys::Memory;

// Asks SLEEF by its own handle, since a host that loads Taper privately hides it from the process.
void* find_symbol(const std::string& name) {
  static void* const sleef = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&Sleef_expf_u10), &library);
    return dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  return dlsym(name.starts_with("Sleef_") ? sleef : RTLD_DEFAULT, name.c_str());
}

// One mapping for a kernel's code and constants, which keeps them in reach of each other and lets
// most kernels fit in a page.
class KernelMemory final : public llvm::RTDyldMemoryManager {
 public:
  bool needsToReserveAllocationSpace() override { return true; }

  void reserveAllocationSpace(std::uintptr_t code, llvm::Align code_alignment,
                              std::uintptr_t constants, llvm::Align constant_alignment,
                              std::uintptr_t data, llvm::Align data_alignment) override {
    const std::size_t bytes = code + constants + data + code_alignment.value() +
                              constant_alignment.value() + data_alignment.value();
    std::error_code error;
    block_ = llvm::sys::OwningMemoryBlock(
        Memory::allocateMappedMemory(bytes, nullptr, Memory::MF_READ | Memory::MF_WRITE, error));
    if (error) {
      fail(ErrorKind::Resource, "cannot allocate memory for a kernel: {}", error.message());
    }
  }

  std::uint8_t* allocateCodeSection(std::uintptr_t size, unsigned alignment, unsigned /*id*/,
                                    llvm::StringRef /*name*/) override {
    const std::size_t start = llvm::alignTo(used_, std::max(alignment, 1U));
    used_ = start + size;
    return static_cast<std::uint8_t*>(block_.base()) + start;
  }

  // The only writable data is the table of addresses, which is finished before the code runs.
  std::uint8_t* allocateDataSection(std::uintptr_t size, unsigned alignment, unsigned id,
                                    llvm::StringRef name, bool /*is_read_only*/) override {
    return allocateCodeSection(size, alignment, id, name);
  }

  bool finalizeMemory(std::string* /*message*/) override {
    if (const std::error_code error = Memory::protectMappedMemory(
            block_.getMemoryBlock(), Memory::MF_READ | Memory::MF_EXEC)) {
      fail("cannot make a kernel executable: {}", error.message());
    }
    return false;
  }

  // LLVM would end the process over a missing symbol.
  std::uint64_t getSymbolAddress(const std::string& name) override {
    void* address = find_symbol(name);
    if (address == nullptr) {
      missing_ = name;
    }
    return reinterpret_cast<std::uintptr_t>(address != nullptr ? address : block_.base());
  }

  const std::string& missing() const { return missing_; }

 private:
  llvm::sys::OwningMemoryBlock block_;
  std::size_t used_ = 0;
  std::string missing_;
};

struct Linking {
  std::unique_ptr<llvm::object::ObjectFile> file;
  std::shared_ptr<KernelMemory> memory = std::make_shared<KernelMemory>();
  llvm::RuntimeDyld linker{*memory, *memory};
};

}  // namespace

LoadedCode load_object(std::string_view object) {
  return with_llvm(std::make_unique<Linking>(), [&](Linking& job) -> LoadedCode {
    auto& [file, memory, linker] = job;
    file = llvm::cantFail(llvm::object::ObjectFile::createObjectFile({object, "kernel"}));
    linker.loadObject(*file);
    linker.resolveRelocations();
    if (linker.hasError() || !memory->missing().empty()) {
      fail(ErrorKind::Unsupported, "cannot link a kernel: {}",
           linker.hasError() ? linker.getErrorString().str() : "no symbol " + memory->missing());
    }
    memory->finalizeMemory(nullptr);
    return {reinterpret_cast<KernelFunction>(linker.getSymbolLocalAddress("kernel0")), memory};
  });
}

}  // namespace taper::cpu
