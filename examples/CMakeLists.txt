# Each C++ example is a program that sees only the public API, through the shared library.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example-${name} ${source})
  target_link_libraries(example-${name} PRIVATE
    $<IF:$<STREQUAL:${name},deploy>,Taper::runtime,Taper::taper>)
  target_compile_options(example-${name} PRIVATE
    -Wall -Wextra $<$<BOOL:${TAPER_WARNINGS_AS_ERRORS}>:-Werror>)
  set_target_properties(example-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endforeach()

add_library(example-silu MODULE plugins/silu.cpp)
target_link_libraries(example-silu PRIVATE Taper::taper)
