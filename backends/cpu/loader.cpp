#include "backends/cpu/loader.h"

#include <llvm/ExecutionEngine/RTDyldMemoryManager.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Memory.h>
#include <llvm/Support/xxhash.h>

#include "backends/cpu/llvm_work.h"
#include "core/error.h"

namespace taper::cpu {
namespace {

using llvm::sys::Memory;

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
    if (mark != 0) {
      return marks.emplace_back(mark + marks.size(), name).first;
    }
    void* address = find_import(name);
    if (address == nullptr) {
      missing_ = name;
    }
    return reinterpret_cast<std::uintptr_t>(address != nullptr ? address : block_.base());
  }

  const std::string& missing() const { return missing_; }
  std::string_view contents() const { return {static_cast<const char*>(block_.base()), used_}; }

  /// If set, each function that the kernel calls gets a number from here on for its address.
  std::uint64_t mark = 0;
  std::vector<std::pair<std::uint64_t, std::string>> marks;

 private:
  llvm::sys::OwningMemoryBlock block_;
  std::size_t used_ = 0;
  std::string missing_;
};

struct Linking {
  std::unique_ptr<llvm::object::ObjectFile> file;
  std::shared_ptr<KernelMemory> memory = std::make_shared<KernelMemory>();
  llvm::RuntimeDyld linker{*memory, *memory};

  // Gives the entry.
  void* link(std::string_view object) {
    file = llvm::cantFail(llvm::object::ObjectFile::createObjectFile({object, "kernel"}));
    linker.loadObject(*file);
    linker.resolveRelocations();
    if (linker.hasError() || !memory->missing().empty()) {
      fail(ErrorKind::Unsupported, "cannot link a kernel: {}",
           linker.hasError() ? linker.getErrorString().str() : "no symbol " + memory->missing());
    }
    return linker.getSymbolLocalAddress("kernel0");
  }
};

}  // namespace

LoadedCode load_object(std::string_view object) {
  return with_llvm(std::make_unique<Linking>(), [&](Linking& job) -> LoadedCode {
    void* const entry = job.link(object);
    job.memory->finalizeMemory(nullptr);
    return {reinterpret_cast<KernelFunction>(entry), job.memory};
  });
}

// On x86-64 the linker writes no absolute address but those of imports. The marks come from a hash
// of the object, so no constant in it can equal one.
Image image_of(std::string_view object) {
  return with_llvm(std::make_unique<Linking>(), [&](Linking& job) {
    job.memory->mark = llvm::xxh3_64bits(object) | 1;
    const auto* entry = static_cast<const char*>(job.link(object));
    const std::string_view bytes = job.memory->contents();
    Image image{std::string(bytes), static_cast<std::uint32_t>(entry - bytes.data())};
    for (const auto& [mark, name] : job.memory->marks) {
      const std::string_view pattern(reinterpret_cast<const char*>(&mark), sizeof mark);
      for (std::size_t at = bytes.find(pattern); at != std::string_view::npos;
           at = bytes.find(pattern, at + 1)) {
        image.imports.emplace_back(at, name);
      }
    }
    return image;
  });
}

}  // namespace taper::cpu
