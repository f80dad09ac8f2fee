#pragma once

// Whether this build can run on a GPU, worked out before any context is made there. The rules are
// those of the CUDA C++ Programming Guide, under "Binary Compatibility" and "PTX Compatibility".

#include <string>

namespace halograph::detail {

/// Versions are CUDA's numbers, such as 12030 for 12.3.
struct CudaBuild {
  int runtime;
  std::string architectures; ///< CMake's, as in "80-real,90"
};

/// Empty if the driver will do.
std::string why_unfit_driver(const CudaBuild& build, int driver);

/// Empty if the build has code for a GPU of this compute capability, such as 86.
std::string why_unfit_gpu(const CudaBuild& build, int driver, int capability);

} // namespace halograph::detail
