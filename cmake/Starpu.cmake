# Finds StarPU, or builds it, as the target PkgConfig::STARPU. For one that it built, it sets
# HALOGRAPH_OWN_STARPU to a copy that lies beside the library, as it will once installed.

if(NOT HALOGRAPH_STARPU MATCHES "^(AUTO|SYSTEM|BUILD)$")
  message(FATAL_ERROR "HALOGRAPH_STARPU is '${HALOGRAPH_STARPU}', but must be AUTO, SYSTEM or BUILD")
endif()

# Each configuration looks afresh, since the choice may have changed.
macro(find_starpu)
  unset(STARPU_FOUND CACHE)
  unset(pkgcfg_lib_STARPU_starpu-1.4 CACHE)
  unset(pkgcfg_lib_STARPU_starpumpi-1.4 CACHE)
  pkg_check_modules(STARPU ${ARGN} IMPORTED_TARGET starpumpi-1.4)
endmacro()

# What starpu.sh needs to know in order to use this build's compiler, MPI and CUDA.
function(toolchain_for_starpu variable)
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
  set(mpi_libs "")
  foreach(library IN LISTS MPI_CXX_LIBRARIES)
    if(library MATCHES "^(.*)/lib([^/]*)[.](so|a)$")
      list(APPEND mpi_libs -L${CMAKE_MATCH_1} -l${CMAKE_MATCH_2})
    else()
      list(APPEND mpi_libs ${library})
    endif()
  endforeach()
  list(FILTER mpi_libs EXCLUDE REGEX "^-lmpi(ch)?_?cxx$")
  set(cuda_includes "")
  set(cuda_libraries "")
  set(nvcc "")
  if(NOT why_no_cuda)
    set(nvcc ${CMAKE_CUDA_COMPILER})
    foreach(library cudart cublas) # which NVIDIA's HPC SDK keeps apart
      get_target_property(file CUDA::${library} IMPORTED_LOCATION)
      cmake_path(GET file PARENT_PATH folder)
      list(APPEND cuda_libraries ${folder})
    endforeach()
    list(REMOVE_DUPLICATES cuda_libraries)
    set(cuda_includes ${CUDAToolkit_INCLUDE_DIRS})
  endif()
  foreach(words mpi_cflags mpi_libs cuda_includes cuda_libraries)
    list(JOIN ${words} " " ${words})
  endforeach()
  set(${variable}
    "CC=${CMAKE_C_COMPILER}" "MPI_CFLAGS=${mpi_cflags}" "MPI_LIBS=${mpi_libs}"
    "STARPU_NVCC=${nvcc}" "CUDAHOSTCXX=${CMAKE_CUDA_HOST_COMPILER}"
    "STARPU_CUDA_INCLUDE_DIRS=${cuda_includes}" "STARPU_CUDA_LIB_DIRS=${cuda_libraries}"
    PARENT_SCOPE)
endfunction()

# Leaves HALOGRAPH_OWN_STARPU unset if there is no source to be had.
function(build_starpu)
  find_program(HALOGRAPH_MAKE make)
  if(NOT HALOGRAPH_MAKE)
    fail_for_lack_of(make)
  endif()
  toolchain_for_starpu(toolchain)
  set(script ${PROJECT_SOURCE_DIR}/tools/setup/starpu.sh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  execute_process(COMMAND env ${toolchain} ${script} ${HALOGRAPH_STARPU_TARBALL}
    OUTPUT_VARIABLE cached OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
  if(status EQUAL 3)
    return()
  elseif(NOT status EQUAL 0)
    message(FATAL_ERROR "StarPU 1.4 could not be built. To use one that is installed, set "
                        "HALOGRAPH_STARPU to SYSTEM, and add its prefix to CMAKE_PREFIX_PATH.")
  endif()

  set(copy ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/halograph/starpu)
  if(NOT cached STREQUAL HALOGRAPH_COPIED_STARPU OR NOT EXISTS ${copy})
    file(REMOVE_RECURSE ${copy})
    file(COPY ${cached}/bin ${cached}/include ${cached}/lib DESTINATION ${copy})
    file(GLOB configuration ${copy}/include/starpu/*/starpu_config.h)
    file(TOUCH ${configuration}) # so that going back to an older build compiles again
    set(HALOGRAPH_COPIED_STARPU ${cached} CACHE INTERNAL "")
  endif()
  set(HALOGRAPH_OWN_STARPU ${copy} PARENT_SCOPE)
endfunction()

if(HALOGRAPH_STARPU STREQUAL "SYSTEM")
  find_starpu(REQUIRED)
elseif(HALOGRAPH_STARPU STREQUAL "AUTO")
  find_starpu(QUIET)
endif()
if(NOT TARGET PkgConfig::STARPU)
  build_starpu()
  if(HALOGRAPH_OWN_STARPU)
    set(search_path "$ENV{PKG_CONFIG_PATH}")
    set(ENV{PKG_CONFIG_PATH} "${HALOGRAPH_OWN_STARPU}/lib/pkgconfig:${search_path}")
    set(PKG_CONFIG_USE_CMAKE_PREFIX_PATH OFF)
    find_starpu(REQUIRED)
    unset(PKG_CONFIG_USE_CMAKE_PREFIX_PATH)
    set(ENV{PKG_CONFIG_PATH} "${search_path}")
  else()
    find_starpu(QUIET)
    if(NOT TARGET PkgConfig::STARPU)
      message(FATAL_ERROR "StarPU 1.4 could not be downloaded, which takes curl and a network, and "
                          "none with MPI is installed. HALOGRAPH_STARPU_TARBALL can name its source.")
    endif()
    message(STATUS "halograph: using the StarPU ${STARPU_VERSION} in ${STARPU_PREFIX} instead")
  endif()
endif()

cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_INCLUDES ${STARPU_INCLUDE_DIRS})
set(CMAKE_REQUIRED_QUIET ON)
unset(STARPU_HAS_CUDA CACHE)
check_symbol_exists(STARPU_USE_CUDA starpu_config.h STARPU_HAS_CUDA)
cmake_pop_check_state()
