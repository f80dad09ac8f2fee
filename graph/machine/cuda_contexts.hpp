#pragma once

// Which GPUs the process holds a CUDA context on. Each costs hundreds of megabytes there, and a GPU
// in exclusive mode allows only one.

namespace halograph::detail {

/// These ask the driver, if that is loaded, and so make none. They serve a build for CPUs too,
/// which may be linked with a StarPU for GPUs.
bool has_cuda_context(int gpu);
bool has_any_cuda_context();

/// Makes a GPU current, and gives the calling thread its own back afterwards. A thread that never
/// chose one has number 0, and since CUDA 12 choosing a GPU makes a context there. So one that has
/// no context is not restored.
template <class Cuda>
class DeviceScope {
public:
  explicit DeviceScope(int number) {
    if (const int current = Cuda::current(); current != number) {
      previous_ = Cuda::has_context(current) ? current : none;
      Cuda::choose(number);
    }
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

  ~DeviceScope() {
    if (previous_ != none) {
      Cuda::choose(previous_);
    }
  }

private:
  static constexpr int none = -1;
  int previous_ = none;
};

} // namespace halograph::detail
