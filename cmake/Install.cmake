# What `cmake --install` copies, and the packages that `cpack` makes of it.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS taper taper-runtime EXPORT Taper INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS taper-run taper-opt)
install(DIRECTORY include/taper TYPE INCLUDE)
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)

# Every dependency is private, so the exported target is the whole of the package's configuration.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Taper)
install(EXPORT Taper NAMESPACE Taper:: FILE TaperConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(TaperConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TaperConfigVersion.cmake DESTINATION ${package_folder})

# For hosts that do not use CMake. The file finds the prefix from where it lies.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
  OUTPUT_VARIABLE headers_from_libraries)
foreach(library taper taper_runtime)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/taper.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

# A build has one CPack configuration, which is the top project's.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_NAME taper)
  set(CPACK_PACKAGE_VENDOR "The Taper project")
  set(CPACK_PACKAGE_CONTACT "The Taper project")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "TorchScript compiler for C++ programs")
  set(CPACK_PACKAGE_DESCRIPTION
    "Runs scripts, and .pt2 and .pt models, as fused kernels, with no Python and no libtorch.")
  set(CPACK_PACKAGE_FILE_NAME taper-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopenblas0-serial)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
