#pragma once

#include <halograph/graph/buffer.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace halograph {

enum class Mode {
  read,
  /// Read, perhaps before the preceding kernel has ended: see `KernelLaunch::starts_early`.
  prefetch,
  write,
  read_write
};

struct Access {
  Buffer buffer;
  Mode mode = Mode::read;
};

/// The addresses of a codelet's buffers in one run, with slots resolved.
class Operands {
public:
  Operands(std::span<const Access> accesses, std::vector<void*> addresses)
      : accesses_(accesses), addresses_(std::move(addresses)) {}

  /// Null for an empty `Buffer()`. Throws for a buffer that the codelet did not declare.
  template <class T = void>
  [[nodiscard]] T* get(const Buffer& buffer) const {
    return static_cast<T*>(find(buffer));
  }

  /// Of access `i`, counted without the empty buffers. It saves a codelet with many the search.
  [[nodiscard]] void* operator[](std::size_t i) const { return addresses_.at(i); }

  friend bool operator==(const Operands& a, const Operands& b) {
    return a.addresses_ == b.addresses_;
  }

private:
  [[nodiscard]] void* find(const Buffer& buffer) const;

  std::span<const Access> accesses_;
  std::vector<void*> addresses_;
};

/// The items from `begin` up to, but not including, `end`.
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct KernelLaunch {
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  std::size_t shared_bytes = 0;
  /// Promises that the kernel calls `cudaGridDependencySynchronize` before it touches any buffer
  /// but those of `Mode::prefetch`. In a CUDA graph it may then start before its predecessor ends.
  bool starts_early = false;
};

struct GpuTraits {
  int multiprocessors = 0;
  std::int64_t l2_bytes = 0;
  std::size_t shared_bytes = 0; ///< the most that a block can have
};

/// Where a codelet's CUDA body puts its work: a stream, or a graph that is being built or updated.
class CudaQueue {
public:
  CudaQueue() = default;
  CudaQueue(const CudaQueue&) = delete;
  CudaQueue& operator=(const CudaQueue&) = delete;
  virtual ~CudaQueue() = default;

  /// Launches a kernel that takes one argument.
  template <class Argument>
  void launch(void (*kernel)(Argument), const KernelLaunch& shape,
              const std::type_identity_t<Argument>& argument) {
    enqueue(reinterpret_cast<const void*>(kernel), shape, &argument);
  }

  /// For library calls and `<<<>>>`. A graph cannot redirect such work to other buffers, so a
  /// codelet that asks for the stream cannot be captured with slots.
  [[nodiscard]] virtual CUstream_st* stream() = 0;

  [[nodiscard]] virtual const GpuTraits& gpu() const = 0;

private:
  virtual void enqueue(const void* kernel, const KernelLaunch& shape, const void* argument) = 0;
};

/// One node of a program: what it touches, and how to do it on each kind of device.
///
/// On the CUDA backend, a codelet without a CUDA body runs on the host, on `Memory::host` buffers.
/// A body may be called any number of times, and the CUDA body must launch the same kernels each
/// time; values that change from run to run belong in buffers.
///
/// On a rank with several GPUs, it runs on the one that holds the first domain among its buffers,
/// or else on the first. It can reach the buffers of all.
struct Codelet {
  std::string name;
  /// At most 64 different allocations. Empty buffers are ignored.
  std::vector<Access> accesses;
  /// Called for consecutive tiles of the items, concurrently and in any order.
  std::function<void(const Operands&, Range)> cpu = {};
  std::function<void(const Operands&, CudaQueue&)> cuda = {};
  /// A codelet with no items is left out of the program.
  std::int64_t items = 1;
  /// Items in a CPU task; 0 means all.
  std::int64_t tile = 0;
  double flops = 0;
  /// Another rank is waiting for it, so it runs before other ready tasks and before later waits.
  bool urgent = false;
};

} // namespace halograph
