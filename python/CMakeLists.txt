# The extension sees only the public API. A wheel carries libtaper beside it.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG)

set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(taper-python NB_SUPPRESS_WARNINGS NOMINSIZE extension.cpp values.cpp)
target_link_libraries(taper-python PRIVATE Taper::taper)
target_include_directories(taper-python PRIVATE ${PROJECT_SOURCE_DIR})
set_target_properties(taper-python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY taper INSTALL_RPATH $ORIGIN)

# So that the build's `python` folder can go on `PYTHONPATH`.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} taper/*.py*)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/taper)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()

install(TARGETS taper-python DESTINATION taper COMPONENT python EXCLUDE_FROM_ALL)
install(PROGRAMS $<TARGET_FILE:taper> RENAME $<TARGET_SONAME_FILE_NAME:taper>
  DESTINATION taper COMPONENT python EXCLUDE_FROM_ALL)
