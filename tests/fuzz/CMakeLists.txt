# The libFuzzer program, which needs Clang. Only the layers that read input report their coverage.

add_executable(taper-fuzz readers.cpp)
target_link_libraries(taper-fuzz PRIVATE taper_layers)
target_link_options(taper-fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(taper-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# From where Ninja runs, since an absolute path would keep checkouts from sharing compiled files.
file(RELATIVE_PATH ignorelist
  ${CMAKE_BINARY_DIR} ${PROJECT_SOURCE_DIR}/tests/harness/uninstrumented.txt)
target_compile_options(taper_settings INTERFACE -fsanitize-ignorelist=${ignorelist})

foreach(layer core ir builtins frontend passes)
  target_compile_options(taper_${layer} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table
    -fsanitize-coverage-ignorelist=${ignorelist})
endforeach()
