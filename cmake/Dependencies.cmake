# Finds the outside libraries.

find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED CONFIG)
find_package(dlpack REQUIRED CONFIG)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)
pkg_check_modules(XXHASH REQUIRED libxxhash) # Only its header is used.
pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET libzip)

# It is opened at run time, by this name.
set(TAPER_LAPACK_LIBRARY /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-serial/libopenblas.so.0
  CACHE STRING "A shared library with LAPACK and BLAS")

# Only its headers are used: the libraries are opened at run time.
if(TAPER_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()

# Static components only: the shared LLVM is more than twice the size of all of Taper.
llvm_map_components_to_libnames(TAPER_LLVM_LIBRARIES
  support core runtimedyld scalaropts nativecodegen)
