# Puts text files into the program. An edit to one costs a compile of nothing but string literals.

# Adds to `target` the definition of `std::span<const EmbeddedFile> taper::NAME()`. It lists the
# files that match the remaining arguments, at any depth, sorted by path.
function(taper_embed target name)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.cpp)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} "-DFILES=${files}" -DOUTPUT=${source}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${paths} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Embedding ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Adds to `target` the definition of `taper::script_index()`, which Taper's own parser writes.
function(taper_index_scripts target)
  add_executable(taper-index EXCLUDE_FROM_ALL tools/taper_index.cpp)
  target_link_libraries(taper-index PRIVATE taper_settings ${TAPER_LLVM_LIBRARIES} ${CMAKE_DL_LIBS}
    taper_core taper_ir taper_builtins taper_trace taper_frontend)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  set(source ${PROJECT_BINARY_DIR}/embedded/script_index.cpp)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/embedded
    COMMAND taper-index ${source} ${files}
    DEPENDS taper-index ${files}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Indexing the scripts"
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# The build runs this file as a script to write that definition.
if(CMAKE_SCRIPT_MODE_FILE)
  list(LENGTH FILES count)
  file(WRITE ${OUTPUT}
    "#include <array>\n#include <span>\n\n#include \"core/embedded.h\"\n\n"
    "namespace taper {\n\nstd::span<const EmbeddedFile> ${NAME}() {\n"
    "  using namespace std::string_view_literals;\n"
    "  static constexpr std::array<EmbeddedFile, ${count}> files{{\n")
  foreach(path IN LISTS FILES)
    file(READ ${path} text)
    file(APPEND ${OUTPUT} "      {\"${path}\", R\"embedded(${text})embedded\"sv},\n")
  endforeach()
  file(APPEND ${OUTPUT} "  }};\n  return files;\n}\n\n}  // namespace taper\n")
endif()
