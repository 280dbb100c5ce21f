cmake_minimum_required(VERSION 3.25)
project(Taper VERSION 0.1.0 LANGUAGES C CXX)

option(TAPER_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(TAPER_BUILD_BENCHMARKS "Build the Google Benchmark suite" OFF)
option(TAPER_BUILD_FUZZER "Build the libFuzzer program with the tests, which needs Clang" OFF)
option(TAPER_CUDA "Build the CUDA backend, if the CUDA Toolkit is installed" ON)
option(TAPER_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(TAPER_PYTHON "Build the Python extension, which needs nanobind" OFF)
option(TAPER_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Layers.cmake)

# A layer may include only the layers above it.
taper_add_layer(core LINK Threads::Threads taper_cuda_headers)
taper_add_layer(ir)
taper_add_layer(builtins LINK yaml-cpp)
taper_add_layer(trace)
taper_add_layer(frontend LINK PkgConfig::ZIP)
taper_add_layer(passes)
taper_add_layer(decompositions)
taper_add_layer(backends LINK PkgConfig::SLEEF taper_cuda_headers)
taper_add_layer(planner)
taper_add_layer(runtime LINK dlpack::dlpack)
taper_add_layer(driver)

target_compile_definitions(taper_backends PRIVATE TAPER_LAPACK_LIBRARY="${TAPER_LAPACK_LIBRARY}")

taper_embed(taper_builtins schema_files builtins/aten_schemas.txt)
taper_embed(taper_backends cuda_files backends/cuda/*.cuh)
taper_embed(taper_decompositions script_files decompositions/*.py decompositions/*.txt)
taper_index_scripts(taper_decompositions decompositions/*.py)

# Complex products that skip C's recovery of infinities are quicker.
set_source_files_properties(
  backends/library/lane_transform.cpp backends/library/fft.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range;-O3>")

taper_add_library(taper taper_layers)
# The linker drops what only a compiler would call, and fails if the rest needs any of it.
taper_add_library(taper-runtime taper_settings LLVMSupport PkgConfig::SLEEF Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(taper-runtime PROPERTIES EXPORT_NAME runtime OUTPUT_NAME taper_runtime)
target_sources(taper-runtime PRIVATE standalone/library.cpp)
foreach(layer core ir builtins trace backends planner runtime)
  target_sources(taper-runtime PRIVATE $<TARGET_OBJECTS:taper_${layer}>)
endforeach()
add_library(Taper::taper ALIAS taper)
add_library(Taper::runtime ALIAS taper-runtime)
target_link_options(taper-runtime PRIVATE LINKER:-z,defs)

if(TAPER_PYTHON)
  add_subdirectory(python)
endif()

if(PROJECT_IS_TOP_LEVEL OR TAPER_INSTALL)
  add_subdirectory(tools)
else()
  add_subdirectory(tools EXCLUDE_FROM_ALL)
endif()
if(TAPER_INSTALL)
  include(cmake/Install.cmake)
endif()
if(TAPER_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(TAPER_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
