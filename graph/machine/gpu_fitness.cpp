#include "graph/machine/gpu_fitness.hpp"

#include "graph/util/text.hpp"

#include <algorithm>
#include <sstream>

namespace halograph::detail {
namespace {

std::string driver_is_too_old(int driver, int needed) {
  const auto text = [](int version) { return concat(version / 1000, '.', version % 1000 / 10); };
  return concat("the NVIDIA driver is for CUDA ", text(driver), ", and ", text(needed),
                " is needed");
}

} // namespace

std::string why_unfit_driver(const CudaBuild& build, int driver) {
  constexpr int conditional_nodes = 12030;
  const int needed = std::max(conditional_nodes, build.runtime / 1000 * 1000);
  return driver < needed ? driver_is_too_old(driver, needed) : "";
}

std::string why_unfit_gpu(const CudaBuild& build, int driver, int capability) {
  const std::string has =
      concat("the GPU has compute capability ", capability / 10, '.', capability % 10);
  if (capability < 80) {
    return has + ", and 8.0 is needed";
  }
  bool has_ptx = false;
  std::istringstream list(build.architectures);
  for (std::string entry; std::getline(list, entry, ',');) {
    std::size_t digits = 0;
    const int number = std::stoi(entry, &digits);
    const char variant = entry[digits]; // 'a' is for that GPU alone, and 'f' for its family
    const bool of_family = number / 10 == capability / 10;
    if (number > capability || (variant == 'a' && number != capability)) {
      continue;
    }
    if (of_family && !entry.ends_with("-virtual")) {
      return "";
    }
    has_ptx = has_ptx || (!entry.ends_with("-real") && (of_family || variant != 'f'));
  }
  if (has_ptx && driver >= build.runtime) { // an older one cannot compile this toolkit's PTX
    return "";
  }
  return concat(has, ", and this build is for ", build.architectures,
                has_ptx ? "; to compile that for it, " + driver_is_too_old(driver, build.runtime)
                        : "",
                "; build with -DCMAKE_CUDA_ARCHITECTURES=", capability);
}

} // namespace halograph::detail
