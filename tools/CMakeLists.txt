# The command-line tools. Each has one file with its `main`, and they share the rest.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/taper_[a-z]+\\.cpp$")
add_library(taper_tools OBJECT ${sources})
target_link_libraries(taper_tools PRIVATE taper_settings)
target_compile_definitions(taper_tools PRIVATE TAPER_VERSION="${PROJECT_VERSION}")

foreach(tool run opt)
  add_executable(taper-${tool} taper_${tool}.cpp)
  target_link_libraries(taper-${tool} PRIVATE taper_tools taper_layers)
  # A plugin's calls then come to the tool's own copy of Taper.
  target_link_options(taper-${tool} PRIVATE
    LINKER:--export-dynamic LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set_target_properties(taper-${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endforeach()
