# A user's project around the examples. It fetches Taper if it is given a repository.

cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES C CXX)

function(read_global_settings result)
  get_directory_property(options COMPILE_OPTIONS)
  get_directory_property(definitions COMPILE_DEFINITIONS)
  get_directory_property(includes INCLUDE_DIRECTORIES)
  set(${result} "${CMAKE_BUILD_TYPE} | ${CMAKE_CXX_STANDARD} | ${CMAKE_CXX_FLAGS} | \
${CMAKE_EXE_LINKER_FLAGS} | ${BUILD_SHARED_LIBS} | ${CPACK_GENERATOR} | \
${options} | ${definitions} | ${includes}" PARENT_SCOPE)
endfunction()

read_global_settings(before)
if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Taper GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(Taper)
else()
  find_package(Taper 0.1 REQUIRED)
endif()
read_global_settings(after)

if(NOT before STREQUAL after)
  message(FATAL_ERROR "Taper changed the settings\n${before}\nto\n${after}")
endif()
if(TARGET taper-tests OR TARGET example-embed)
  message(FATAL_ERROR "Taper added its tests")
endif()

add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE Taper::taper)

add_executable(deploy deploy.cpp)
target_link_libraries(deploy PRIVATE Taper::runtime)
add_executable(deploy-c deploy.c)
target_link_libraries(deploy-c PRIVATE Taper::runtime)
