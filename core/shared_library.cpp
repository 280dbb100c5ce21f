#include "core/shared_library.h"

#include <utility>

#include <dlfcn.h>

#include "core/error.h"

namespace taper {

SharedLibrary::SharedLibrary(std::string file, std::string_view need)
    : file_(std::move(file)), handle_(dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) {
    fail(ErrorKind::Unsupported, "{}, which was not found: {}", need, dlerror());
  }
}

void* SharedLibrary::find(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) {
    fail(ErrorKind::Unsupported, "{} is too old: it has no function {}", file_, symbol);
  }
  return address;
}

}  // namespace taper
