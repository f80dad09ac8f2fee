#pragma once

// Checks and owners for the CUDA runtime's C interface.

#include "graph/context/watchdog.hpp"
#include "graph/machine/cuda_contexts.hpp"

#include <halograph/graph/codelet.hpp>

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

namespace halograph::detail::cuda {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) {
    return;
  }
  cudaGetLastError(); // or the caller's next check would find our error
  const auto message = concat("CUDA failed while ", doing, ": ", cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) {
    throw OutOfMemory(message);
  }
  throw Error(message);
}

template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};

template <class Handle, auto Destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using Stream = Owner<cudaStream_t, cudaStreamDestroy>;
using Event = Owner<cudaEvent_t, cudaEventDestroy>;
using Graph = Owner<cudaGraph_t, cudaGraphDestroy>;
using GraphExec = Owner<cudaGraphExec_t, cudaGraphExecDestroy>;

/// A lower `priority` goes first.
inline Stream make_stream(int priority = 0) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority),
        "creating a stream");
  return Stream(stream);
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  return Event(event);
}

inline Graph make_graph() {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "creating a graph");
  return Graph(graph);
}

/// Whether a query found its stream or event done.
inline bool is_done(cudaError_t status) {
  if (status == cudaErrorNotReady) {
    return false;
  }
  check(status, "running a kernel");
  return true;
}

inline void await_event(Watchdog& watchdog, cudaEvent_t event) {
  watchdog.poll([&] { return is_done(cudaEventQuery(event)); }, [] { return "the GPU"; });
}

inline dim3 to_dim3(const std::array<unsigned, 3>& extents) {
  return {extents[0], extents[1], extents[2]};
}

struct CurrentDevice {
  static int current() {
    int number = 0;
    cudaGetDevice(&number);
    return number;
  }
  static void choose(int number) { cudaSetDevice(number); }
  static bool has_context(int number) { return has_cuda_context(number); }
};

using ScopedDevice = DeviceScope<CurrentDevice>;

/// Launches on a stream, which may be capturing.
class StreamQueue : public CudaQueue {
public:
  StreamQueue(cudaStream_t stream, const GpuTraits& gpu) : stream_(stream), gpu_(gpu) {}

  [[nodiscard]] cudaStream_t stream() override { return stream_; }
  [[nodiscard]] const GpuTraits& gpu() const override { return gpu_; }

protected:
  void launch_on_stream(const void* kernel, const KernelLaunch& shape, const void* argument,
                        bool early) const {
    if (shape.shared_bytes > std::size_t{36} << 10) { // 48 kB less the most static memory
      cudaFuncAttributes has{};
      check(cudaFuncGetAttributes(&has, kernel), "loading a kernel");
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(gpu_.shared_bytes - has.sharedSizeBytes)),
            "asking for shared memory");
    }
    cudaLaunchAttribute overlap{};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{.gridDim = to_dim3(shape.grid),
                                    .blockDim = to_dim3(shape.block),
                                    .dynamicSmemBytes = shape.shared_bytes,
                                    .stream = stream_,
                                    .attrs = &overlap,
                                    .numAttrs = early ? 1U : 0U};
    void* arguments = const_cast<void*>(argument); // NOLINT(*-const-cast): CUDA only reads it
    check(cudaLaunchKernelExC(&config, kernel, &arguments), "launching a kernel");
  }

private:
  void enqueue(const void* kernel, const KernelLaunch& shape, const void* argument) override {
    launch_on_stream(kernel, shape, argument, false);
  }

  cudaStream_t stream_;
  GpuTraits gpu_;
};

} // namespace halograph::detail::cuda
