#include "graph/machine/gpus.hpp"

#include <nvtx3/nvToolsExt.h>

namespace halograph::detail {
namespace {

nvtxDomainHandle_t domain() {
  static nvtxDomainHandle_t handle = nvtxDomainCreateA("halograph");
  return handle;
}

} // namespace

Annotation::Annotation(const char* name) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = sizeof(event);
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &event);
}

Annotation::~Annotation() {
  nvtxDomainRangePop(domain());
}

} // namespace halograph::detail
