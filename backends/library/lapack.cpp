#include "backends/library/lapack.h"

#include <cstdlib>
#include <limits>

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringMap.h>

#include "core/error.h"
#include "core/shared_library.h"

namespace taper::routines::lapack {

std::mutex& mutex() {
  static std::mutex only;
  return only;
}

// The library is named in full: another build of that name would start threads in the host.
void* find(char precision, std::string_view name) {
  const std::scoped_lock lock(mutex());
  static const char* const chosen = secure_getenv("TAPER_LAPACK");
  static const SharedLibrary library(
      chosen != nullptr ? chosen : TAPER_LAPACK_LIBRARY,
      "factorisations need LAPACK (libopenblas0-serial, or the library that TAPER_LAPACK names)");
  static llvm::StringMap<void*> functions;
  llvm::SmallString<16> symbol({llvm::StringRef(&precision, 1), name, "_"});
  void*& function = functions[symbol];
  return function != nullptr ? function : function = library.find(symbol.c_str());
}

std::int32_t narrowed(std::int64_t number) {
  if (number > std::numeric_limits<std::int32_t>::max()) {
    fail(ErrorKind::Resource, "the matrix is too large to factorise");
  }
  return static_cast<std::int32_t>(number);
}

}  // namespace taper::routines::lapack
