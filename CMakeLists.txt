cmake_minimum_required(VERSION 3.22)
set(parent_has_cxx ${CMAKE_CXX_COMPILER_LOADED})
include(cmake/Requirements.cmake)
project(halograph VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "The coarse grid of lattice-QCD multigrid, as a task graph")

set(HALOGRAPH_CUDA AUTO CACHE STRING "Build for NVIDIA GPUs: AUTO, ON or OFF")
set_property(CACHE HALOGRAPH_CUDA PROPERTY STRINGS AUTO ON OFF)
set(HALOGRAPH_STARPU AUTO CACHE STRING "StarPU: SYSTEM, BUILD, or AUTO to build it if none is found")
set_property(CACHE HALOGRAPH_STARPU PROPERTY STRINGS AUTO SYSTEM BUILD)
set(HALOGRAPH_STARPU_TARBALL "" CACHE FILEPATH "A StarPU 1.4 release to build, and not the pinned one")
option(HALOGRAPH_COMMAND "Build the command" ${PROJECT_IS_TOP_LEVEL})
option(HALOGRAPH_INSTALL "Install the library with the project" ON)
option(HALOGRAPH_PYTHON "Build the Python module, for Python_EXECUTABLE" OFF)
option(HALOGRAPH_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HALOGRAPH_UNITY "Compile each layer as one file, which halves a whole build" ON)
option(HALOGRAPH_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

if(HALOGRAPH_TESTS)
  set(HALOGRAPH_COMMAND ON)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Unity.cmake)
include(cmake/Warnings.cmake)

# Under the sanitizers, optimising takes most of a build's time, and only the library and the
# reference repay it.
set(sanitized 0)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(sanitized 1)
endif()

include(cmake/Library.cmake)
foreach(layer graph fields codelets operators solvers capi)
  add_subdirectory(${layer})
endforeach()
halograph_unite_folders(halograph)
add_subdirectory(ddalphaamg)

if(HALOGRAPH_COMMAND)
  add_library(halograph_reference STATIC
    reference/domain_wall.cpp reference/dynamics.cpp reference/reference.cpp reference/solvers.cpp
    reference/staggered.cpp reference/wilson.cpp)
  target_include_directories(halograph_reference PUBLIC reference)
  target_link_libraries(halograph_reference PRIVATE halograph_warnings Threads::Threads)
  target_compile_options(halograph_reference PRIVATE $<${sanitized}:-O1>)
  halograph_unite_folders(halograph_reference WHOLE)
  add_subdirectory(tools/cli)
endif()

if(HALOGRAPH_INSTALL)
  include(cmake/Install.cmake)
endif()

if(HALOGRAPH_PYTHON)
  add_subdirectory(python)
endif()

if(HALOGRAPH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
