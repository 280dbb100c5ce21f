// The GPU of a build without the CUDA Toolkit.

#include "core/cuda/gpu.h"
#include "core/error.h"

namespace taper::cuda {
namespace {

[[noreturn]] void fail_without_toolkit() {
  fail(ErrorKind::Unsupported, "this build of Taper has no CUDA: build it with the CUDA Toolkit");
}

}  // namespace

int architecture() {
  fail_without_toolkit();
}
std::shared_ptr<std::byte> allocate(std::int64_t /*bytes*/) {
  fail_without_toolkit();
}
void upload(std::byte* /*target*/, const std::byte* /*source*/, std::int64_t /*bytes*/) {
  fail_without_toolkit();
}
void download(std::byte* /*target*/, const std::byte* /*source*/, std::int64_t /*bytes*/) {
  fail_without_toolkit();
}
void fill_with_zeros(std::byte* /*target*/, std::int64_t /*bytes*/) {
  fail_without_toolkit();
}
void synchronize() {
  fail_without_toolkit();
}
Event::Event() {
  fail_without_toolkit();
}
void Event::record() const noexcept {}
void Event::await() const {
  fail_without_toolkit();
}
LoadedKernel::LoadedKernel(const std::string& /*image*/, const char* /*name*/) {
  fail_without_toolkit();
}
void LoadedKernel::launch(const Grid& /*grid*/, void** /*parameters*/) const {
  fail_without_toolkit();
}

}  // namespace taper::cuda
