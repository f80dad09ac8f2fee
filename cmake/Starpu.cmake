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

function(build_starpu)
  find_program(HALOGRAPH_MPICC NAMES ${MPI_C_COMPILER} mpicc REQUIRED)
  set(path $ENV{PATH})
  foreach(tool IN ITEMS "${HALOGRAPH_MPICC}" "${CMAKE_CUDA_COMPILER}")
    if(IS_ABSOLUTE "${tool}")
      cmake_path(GET tool PARENT_PATH folder)
      string(PREPEND path "${folder}:")
    endif()
  endforeach()
  set(cuda OFF)
  if(HALOGRAPH_CUDA)
    set(cuda AUTO)
  endif()
  set(script ${PROJECT_SOURCE_DIR}/tools/setup/starpu.sh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E env "PATH=${path}" HALOGRAPH_CUDA=${cuda}
            ${script} ${HALOGRAPH_STARPU_TARBALL}
    OUTPUT_VARIABLE cached OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "StarPU 1.4 could not be built. To use one that is installed, add its "
                        "prefix to CMAKE_PREFIX_PATH.")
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
  set(search_path "$ENV{PKG_CONFIG_PATH}")
  set(ENV{PKG_CONFIG_PATH} "${HALOGRAPH_OWN_STARPU}/lib/pkgconfig:${search_path}")
  find_starpu(REQUIRED)
  set(ENV{PKG_CONFIG_PATH} "${search_path}")
endif()

cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_INCLUDES ${STARPU_INCLUDE_DIRS})
set(CMAKE_REQUIRED_QUIET ON)
unset(STARPU_HAS_CUDA CACHE)
check_symbol_exists(STARPU_USE_CUDA starpu_config.h STARPU_HAS_CUDA)
cmake_pop_check_state()
