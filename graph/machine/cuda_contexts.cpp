#include "graph/machine/cuda_contexts.hpp"

#include <dlfcn.h>

#include <atomic>
#include <optional>

namespace halograph::detail {
namespace {

/// None past the last GPU, and without a driver.
std::optional<bool> primary_context_is_active(int gpu) {
  using GetState = int(int, unsigned*, int*);
  static std::atomic<GetState*> get_state = nullptr;
  if (get_state == nullptr) {
    if (void* driver = ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
      get_state = reinterpret_cast<GetState*>(::dlsym(driver, "cuDevicePrimaryCtxGetState"));
    }
  }
  unsigned flags = 0;
  int active = 0;
  if (get_state == nullptr || get_state.load()(gpu, &flags, &active) != 0) {
    return std::nullopt;
  }
  return active != 0;
}

} // namespace

bool has_cuda_context(int gpu) {
  return primary_context_is_active(gpu).value_or(false);
}

bool has_any_cuda_context() {
  int gpu = 0;
  while (primary_context_is_active(gpu) == false) {
    ++gpu;
  }
  return has_cuda_context(gpu);
}

} // namespace halograph::detail
