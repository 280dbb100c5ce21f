find_package(benchmark REQUIRED CONFIG)

add_executable(taper-bench suite.cpp)
target_link_libraries(taper-bench PRIVATE Taper::taper benchmark::benchmark Threads::Threads)
target_compile_definitions(taper-bench PRIVATE
  TAPER_WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}/workloads.py")
set_target_properties(taper-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
