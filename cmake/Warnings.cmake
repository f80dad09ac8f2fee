# The target halograph_warnings, which all of the project's own code links privately.

add_library(halograph_warnings INTERFACE)

set(host_warnings -Wall -Wextra -Wshadow -Wnon-virtual-dtor -Woverloaded-virtual)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  list(APPEND host_warnings -Wno-restrict) # GCC bug 105651: false alarms in std::string
endif()
set(cuda_warnings "")
if(HALOGRAPH_WERROR)
  list(APPEND host_warnings -Werror)
  set(cuda_warnings --Werror=all-warnings)
  # These are guesses of GCC's optimiser, and each release has false alarms of its own. They are
  # errors only in the release that CI uses.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
    foreach(guess array-bounds free-nonheap-object maybe-uninitialized nonnull restrict
                  stringop-overflow stringop-overread)
      list(APPEND host_warnings -Wno-error=${guess})
    endforeach()
  endif()
endif()
list(JOIN host_warnings "," host_warnings_for_nvcc)

# Sites and directions are ints that index std::array, so sign conversions are left alone.
target_compile_options(halograph_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${host_warnings};-Wpedantic;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_warnings};-Xcompiler=${host_warnings_for_nvcc}>")
