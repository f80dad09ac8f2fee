# The installed package, which can be moved, and CPack's archive of it.

include(CMakePackageConfigHelpers)

foreach(folder BINDIR LIBDIR INCLUDEDIR)
  if(IS_ABSOLUTE ${CMAKE_INSTALL_${folder}})
    file(RELATIVE_PATH CMAKE_INSTALL_${folder} ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_${folder}})
  endif()
endforeach()
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/halograph)
set(starpu_folder ${CMAKE_INSTALL_LIBDIR}/halograph/starpu)

# Libraries of the system, such as MPI's and CUDA's, are found where they were at the build.
if(NOT HALOGRAPH_OWN_STARPU)
  set(has_own_starpu FALSE)
  set(system_starpu ${STARPU_PREFIX})
else()
  set(has_own_starpu TRUE)
  install(DIRECTORY ${HALOGRAPH_OWN_STARPU}/ DESTINATION ${starpu_folder} USE_SOURCE_PERMISSIONS)
  set_property(TARGET halograph APPEND PROPERTY INSTALL_RPATH "$ORIGIN/halograph/starpu/lib")
endif()
set_target_properties(halograph PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS halograph EXPORT halograph INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE)
install(FILES README.md CONTRIBUTING.md LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/halograph)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/halograph
        PATTERN build EXCLUDE)

set(drop_in_folder ${CMAKE_INSTALL_LIBDIR}/halograph/ddalphaamg)
set_property(TARGET halograph_ddalphaamg APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../../..")
set_target_properties(halograph_ddalphaamg PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS halograph_ddalphaamg DESTINATION ${drop_in_folder}/lib)
install(DIRECTORY ddalphaamg/include DESTINATION ${drop_in_folder})

if(HALOGRAPH_COMMAND)
  file(RELATIVE_PATH bin_to_lib /${CMAKE_INSTALL_BINDIR} /${CMAKE_INSTALL_LIBDIR})
  set_property(TARGET halograph_command APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  set_target_properties(halograph_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS halograph_command)
endif()
install(PROGRAMS tools/draw_trace.py tools/scaling.py DESTINATION ${CMAKE_INSTALL_DATADIR}/halograph/tools)
install(FILES tools/benchmarks.py tools/scaling.sbatch tools/traces.py
              tools/trace_perfetto.py tools/trace_starvz.py tools/trace_summary.py
        DESTINATION ${CMAKE_INSTALL_DATADIR}/halograph/tools)

install(EXPORT halograph NAMESPACE halograph:: FILE halograph-targets.cmake
        DESTINATION ${package_folder})
if(MPI_CXX_COMPILER MATCHES "^(.*)/bin/mpi[^./]*([.][^/]*)?$")
  set(mpi_home ${CMAKE_MATCH_1})
  set(mpi_suffix ${CMAKE_MATCH_2})
endif()
configure_package_config_file(cmake/halograph-config.cmake.in package/halograph-config.cmake
                              INSTALL_DESTINATION ${package_folder}
                              PATH_VARS starpu_folder CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(package/halograph-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/halograph-config.cmake
              ${PROJECT_BINARY_DIR}/package/halograph-config-version.cmake
        DESTINATION ${package_folder})

# MPI's own pkg-config file has no one name, so this has the flags of the MPI that was built with.
file(RELATIVE_PATH pc_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
list(TRANSFORM MPI_CXX_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE mpi_definitions)
string(JOIN " " mpi_cflags ${mpi_cflags} ${mpi_definitions})
set(mpi_libs ${MPI_CXX_LIBRARIES})
list(FILTER mpi_libs EXCLUDE REGEX "/libmpi_?cxx[.][^/]*$") # bindings that MPI has dropped
string(JOIN " " mpi_libs ${MPI_CXX_LINK_FLAGS} ${mpi_libs})
configure_file(cmake/halograph.pc.in package/halograph.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/halograph.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|[.]git|[.]cache)/" __pycache__)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
