# Three kinds of test, each found by its name: *_test.cpp, *_test.py and *.test.

find_package(GTest REQUIRED CONFIG)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(TAPER_LIT lit.py HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/fuzz/[^/]*$")
list(FILTER sources EXCLUDE REGEX "/cuda/stand_in/")
add_executable(taper-tests ${sources})
target_link_libraries(taper-tests PRIVATE taper_layers GTest::gmock dlpack::dlpack)
target_compile_definitions(taper-tests PRIVATE TAPER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The time goes into compiling the tests, not into running their own code.
target_compile_options(taper-tests PRIVATE -O0)
set_target_properties(taper-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(CUDAToolkit_FOUND)
  add_subdirectory(cuda/stand_in)
endif()

# All that ThreadSanitizer runs, so that its build need not compile the rest.
add_executable(taper-thread-tests EXCLUDE_FROM_ALL
  core/thread_pool_test.cpp runtime/threads_test.cpp)
target_link_libraries(taper-thread-tests PRIVATE taper_layers GTest::gmock_main)
set_target_properties(taper-thread-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

configure_file(harness/taper-lit.in ${PROJECT_BINARY_DIR}/bin/taper-lit @ONLY)

set(shard_count 2)
foreach(shard RANGE 1 ${shard_count})
  math(EXPR index "${shard} - 1")
  add_test(NAME unit-and-script-${shard} COMMAND taper-tests --gtest_brief=1)
  set_tests_properties(unit-and-script-${shard} PROPERTIES
    ENVIRONMENT "GTEST_TOTAL_SHARDS=${shard_count};GTEST_SHARD_INDEX=${index}")
endforeach()

add_test(NAME lit COMMAND ${PROJECT_BINARY_DIR}/bin/taper-lit ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME layers COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/harness/layers.py)

if(TAPER_PYTHON)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/python/package_tests.py)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

if(TAPER_BUILD_FUZZER)
  add_subdirectory(fuzz)
endif()
