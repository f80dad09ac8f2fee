#include "graph/machine/gpus.hpp"

namespace halograph::detail {

VisibleGpus find_gpus() {
  return {.visible = {}, .why_none = "halograph was built without CUDA"};
}

std::unique_ptr<Gpus> open_gpus(const std::vector<int>& /*numbers*/, Watchdog& /*watchdog*/) {
  throw Error(find_gpus().why_none);
}

Annotation::Annotation(const char* /*name*/) {}

Annotation::~Annotation() = default;

} // namespace halograph::detail
