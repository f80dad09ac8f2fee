# What the system must provide, as one message for whatever is missing.

function(fail_for_lack_of)
  list(JOIN ARGN ", " missing)
  message(FATAL_ERROR
    "halograph cannot be built without: ${missing}\n"
    "The system must provide a C++20 compiler, MPI, hwloc, Eigen 3, nlohmann-json, zlib, "
    "pkg-config, make and curl; CLI11 for the command; Python's headers for the module; and "
    "CUDA's nvcc on the PATH for GPUs. On Debian or Ubuntu:\n"
    "  apt install g++ make pkg-config curl ca-certificates libopenmpi-dev openmpi-bin libhwloc-dev "
    "libeigen3-dev nlohmann-json3-dev libcli11-dev zlib1g-dev python3-dev\n"
    "Elsewhere, load their modules, or name their prefixes in CMAKE_PREFIX_PATH.")
endfunction()

if(SKBUILD AND NOT CMAKE_CXX_COMPILER) # under pip, project() would not say what else is needed
  include(CheckLanguage)
  check_language(CXX)
  if(NOT CMAKE_CXX_COMPILER)
    fail_for_lack_of("a C++ compiler")
  endif()
endif()
