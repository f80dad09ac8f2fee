# Drivers that link an installed halograph:
#
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=/where/halograph/is
#   cmake --build build-examples && ctest --test-dir build-examples

cmake_minimum_required(VERSION 3.22)
project(halograph_examples LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(halograph 0.1 REQUIRED)

add_executable(two_level two_level/coarse.c two_level/fine.c two_level/main.c two_level/transfer.c)
target_link_libraries(two_level PRIVATE halograph::halograph m)

set(examples two_level own_codelet own_stencil)

# Only the drivers' own kernels need nvcc. Without it, those two ask for the CPU backend.
include(CheckLanguage)
if(halograph_WITH_CUDA)
  check_language(CUDA)
endif()
if(halograph_WITH_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  endif()
  enable_language(CUDA)
  if(CMAKE_VERSION VERSION_LESS 3.25.2) # which is the first to know nvcc's C++20
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
    list(APPEND CMAKE_CUDA20_COMPILE_FEATURES cuda_std_20)
  endif()
  find_package(CUDAToolkit REQUIRED)
endif()

function(add_example_with_kernel name kernel)
  add_executable(${name} ${name}/main.cpp)
  target_link_libraries(${name} PRIVATE halograph::halograph)
  if(CMAKE_CUDA_COMPILER_LOADED)
    target_sources(${name} PRIVATE ${name}/${kernel})
    target_compile_definitions(${name} PRIVATE WITH_CUDA)
    # The kernel is launched by the library, so both must use one CUDA runtime.
    set_target_properties(${name} PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Shared)
    target_link_libraries(${name} PRIVATE CUDA::cudart)
  endif()
endfunction()
add_example_with_kernel(own_codelet gamma5.cu)
add_example_with_kernel(own_stencil laplace.cu)

check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  find_package(MPI COMPONENTS Fortran)
endif()
if(MPI_Fortran_HAVE_F90_MODULE)
  add_executable(fortran fortran/main.f90 ${halograph_FORTRAN_MODULE})
  target_link_libraries(fortran PRIVATE halograph::halograph MPI::MPI_Fortran)
  list(APPEND examples fortran)
else()
  message(STATUS "The Fortran example is left out: it needs a Fortran compiler, and MPI's module")
endif()

enable_testing()
foreach(example ${examples})
  add_test(NAME ${example} COMMAND ${example})
  add_test(NAME ${example}/2_ranks
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS}
                   $<TARGET_FILE:${example}>)
endforeach()
