# The target halograph_warnings, which all of the project's own code links privately.

add_library(halograph_warnings INTERFACE)

function(warnings_for variable id version)
  set(warnings -Wall -Wextra -Wshadow -Wnon-virtual-dtor -Woverloaded-virtual)
  if(HALOGRAPH_WERROR)
    list(APPEND warnings -Werror)
  endif()
  if(id STREQUAL "GNU" AND version MATCHES "^12\\.")
    list(APPEND warnings -Wno-restrict) # GCC bug 105651: false alarms in std::string
  elseif(id STREQUAL "GNU")
    # These are guesses of GCC's optimiser, and each release has false alarms of its own. They are
    # errors only in the release that CI uses.
    foreach(guess array-bounds free-nonheap-object maybe-uninitialized nonnull restrict
                  stringop-overflow stringop-overread)
      list(APPEND warnings -Wno-error=${guess})
    endforeach()
  endif()
  set(${variable} ${warnings} PARENT_SCOPE)
endfunction()

warnings_for(host_warnings "${CMAKE_CXX_COMPILER_ID}" "${CMAKE_CXX_COMPILER_VERSION}")

# nvcc's host compiler need not be the one for C++.
warnings_for(host_warnings_for_nvcc "${CMAKE_CUDA_SIMULATE_ID}" "${CMAKE_CUDA_SIMULATE_VERSION}")
if(CMAKE_CUDA_SIMULATE_ID MATCHES "Clang")
  list(APPEND host_warnings_for_nvcc -Wno-gnu-designator) # nvcc rewrites {.a = 1} as {a: 1}
endif()
list(JOIN host_warnings_for_nvcc "," host_warnings_for_nvcc)
set(cuda_warnings "")
if(HALOGRAPH_WERROR)
  set(cuda_warnings --Werror=all-warnings)
endif()

# Sites and directions are ints that index std::array, so sign conversions are left alone.
target_compile_options(halograph_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${host_warnings};-Wpedantic;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_warnings};-Xcompiler=${host_warnings_for_nvcc}>")
