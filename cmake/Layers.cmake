# Each source folder is one object library. Together they make libtaper, and the tools link them
# directly so that they can see past the public API.

add_library(taper_settings INTERFACE)
target_compile_features(taper_settings INTERFACE cxx_std_20)
target_compile_options(taper_settings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${TAPER_WARNINGS_AS_ERRORS}>:-Werror>
  -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -ffunction-sections -fdata-sections
  -ffp-contract=off -fopenmp-simd)
# With no build type, CMake would not optimise. The type itself is the top project's to set.
target_compile_options(taper_settings INTERFACE "$<$<CONFIG:>:-O2;-DNDEBUG>")
# In a unity build GCC takes each source file for a header, and warns of its file-local types.
target_compile_options(taper_settings INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_include_directories(taper_settings INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(taper_settings SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(taper_settings INTERFACE fmt::fmt)
target_link_options(taper_settings INTERFACE LINKER:--gc-sections LINKER:--as-needed)

# Either the files that need the CUDA Toolkit's headers are built, or those that say it is absent.
add_library(taper_cuda_headers INTERFACE)
if(CUDAToolkit_FOUND)
  target_include_directories(taper_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
  set(TAPER_UNBUILT_SOURCES "/cuda/absent\\.cpp$")
else()
  set(TAPER_UNBUILT_SOURCES "/cuda/(allocator|driver|gpu|nvrtc|library/[a-z_]+)\\.cpp$")
endif()

add_library(taper_layers INTERFACE)
target_link_libraries(taper_layers INTERFACE taper_settings ${TAPER_LLVM_LIBRARIES} ${CMAKE_DL_LIBS})

function(taper_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "LINK")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "${TAPER_UNBUILT_SOURCES}")
  add_library(taper_${folder} OBJECT ${sources})
  target_link_libraries(taper_${folder} PRIVATE taper_settings ${layer_LINK})
  target_sources(taper_layers INTERFACE $<TARGET_OBJECTS:taper_${folder}>)
  target_link_libraries(taper_layers INTERFACE ${layer_LINK})
endfunction()

# Takes the name, and then what to link.
function(taper_add_library name)
  add_library(${name} SHARED)
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_options(${name} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  # The library is never unloaded, since its workers outlive any handle. Nor are its statics or
  # LLVM's ever destroyed, since another thread may still be in a call when the host exits.
  target_sources(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/immortal_statics.cpp)
  target_link_options(${name} PRIVATE LINKER:-z,nodelete LINKER:--wrap=__cxa_atexit)
endfunction()
