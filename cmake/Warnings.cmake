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
endif()
list(JOIN host_warnings "," host_warnings_for_nvcc)

# Sites and directions are ints that index std::array, so sign conversions are left alone.
target_compile_options(halograph_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${host_warnings};-Wpedantic;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_warnings};-Xcompiler=${host_warnings_for_nvcc}>")
