#include "backends/library/onednn_loader.h"

#include <dlfcn.h>
#include <omp.h>

#include "core/error.h"

namespace taper::routines {
namespace {

bool host_defines(const char* symbol) {
  return dlsym(RTLD_DEFAULT, symbol) != nullptr;
}

/// oneDNN's symbols have no versions, so those of another copy would take their place. libtorch,
/// known here by `at::get_num_threads`, exports parts of one. Deep binding prevents that, but it
/// also goes past the host's own allocator, and the sanitizers refuse it.
bool needs_deep_binding() {
  return (host_defines("dnnl_version") || host_defines("_ZN2at15get_num_threadsEv")) &&
         !host_defines("__sanitizer_print_stack_trace");
}

struct OpenedOnednn {
  OpenedOnednn() {
    const std::string file = fmt::format("libdnnl.so.{}", DNNL_VERSION_MAJOR);
    handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | (binds_deeply ? RTLD_DEEPBIND : 0));
    if (handle == nullptr) {
      fail(ErrorKind::Unsupported, "products and convolutions need oneDNN: {}", dlerror());
    }
  }

  bool binds_deeply = needs_deep_binding();
  void* handle = nullptr;
};

}  // namespace

void* find_in_onednn(const char* name) {
  static const OpenedOnednn library;
  // OpenMP's functions are the host's, if it has any and binding is not deep.
  const bool is_hosts =
      !library.binds_deeply && std::string_view(name).starts_with("omp_") && host_defines(name);
  void* const function = dlsym(is_hosts ? RTLD_DEFAULT : library.handle, name);
  if (function == nullptr) {
    fail(ErrorKind::Unsupported, "this build of oneDNN has no {}", name);
  }
  return function;
}

WithoutOpenmp::WithoutOpenmp() : previous_(TAPER_ONEDNN(omp_get_max_threads)()) {
  TAPER_ONEDNN(omp_set_num_threads)(1);
}

WithoutOpenmp::~WithoutOpenmp() {
  TAPER_ONEDNN(omp_set_num_threads)(previous_);
}

}  // namespace taper::routines
