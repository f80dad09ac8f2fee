#pragma once

#include "codelets/launch/ptx.cuh"
#include "codelets/launch/team.cuh"
#include "codelets/launch/thread_body.hpp"
#include "fields/layout/formats.hpp"

#include <bit>
#include <numeric>

namespace halograph::detail {

/// If each thread moved its own record, an instruction would touch a little of many cache lines,
/// and the caches' tags would bound the kernel. So a warp moves its records as one run of 16-byte
/// pieces, and they change hands in shared memory. `CpuPort` documents the members.
template <class Record>
class WarpPort {
public:
  __device__ void fetch(const Record* array, int position) {
    __syncwarp();
    latest_ = 1 - latest_;
    if (array != nullptr) {
      const int first = std::max(position, 0) * pieces; // any record is cheaper than a branch
      for_each_piece(first, [&](int its_first, int k, uint4& staged) {
        const auto piece = static_cast<unsigned>(its_first + k);
        ptx::start_cached_copy(&staged, reinterpret_cast<const uint4*>(array) + piece);
      });
    }
    ptx::end_group_of_copies();
  }

  [[nodiscard]] __device__ Record take() const {
    ptx::finish_earlier_groups();
    __syncwarp();
    Pieces own;
#pragma unroll
    for (int k = 0; k < pieces; ++k) {
      own[k] = staging(1 - latest_, lane(), k);
    }
    return std::bit_cast<Record>(own);
  }

  __device__ void store(Record* array, int position, const Record& record) const {
    const auto own = std::bit_cast<Pieces>(record);
    ptx::finish_copies();
    __syncwarp();
#pragma unroll
    for (int k = 0; k < pieces; ++k) {
      staging(latest_, lane(), k) = own[k];
    }
    __syncwarp();
    for_each_piece(position * pieces, [&](int first, int k, const uint4& staged) {
      if (first >= 0) {
        __stcs(reinterpret_cast<uint4*>(array) + (first + k), staged);
      }
    });
  }

private:
  static constexpr int pieces = sizeof(Record) / sizeof(uint4);
  using Pieces = std::array<uint4, pieces>;

  __device__ static int lane() { return static_cast<int>(threadIdx.x % Warp::size); }

  /// A record's pieces are permuted, so that piece k of eight threads in a row falls in different
  /// banks.
  __device__ static uint4& staging(int slot, int owner, int k) {
    __shared__ uint4 memory[threads_in_block / Warp::size][2][Warp::size * pieces];
    constexpr int clashes = std::gcd(pieces, 8);
    return memory[threadIdx.x / Warp::size][slot][owner * pieces + (k ^ (owner % 8 * clashes / 8))];
  }

  template <class Function>
  __device__ void for_each_piece(int own_first, Function function) const {
#pragma unroll
    for (int i = 0; i < pieces; ++i) {
      const int owner = (i * Warp::size + lane()) / pieces;
      const int k = (i * Warp::size + lane()) % pieces;
      function(__shfl_sync(~0U, own_first, owner), k, staging(latest_, owner, k));
    }
  }

  int latest_ = 0;
};

/// `CpuThread` documents the members.
struct GpuThread {
  template <class Record>
  using Port = WarpPort<Record>;

  __device__ static Complex<float> read_once(const Complex<float>* at) {
    const float2 value = __ldcs(reinterpret_cast<const float2*>(at));
    return {value.x, value.y};
  }

  __device__ static Complex<double> read_once(const Complex<double>* at) {
    const double2 value = __ldcs(reinterpret_cast<const double2*>(at));
    return {value.x, value.y};
  }

  template <class Real>
  __device__ static void write_once(Pair<Real>* at, const Pair<Real>& value) {
    const auto pieces = std::bit_cast<std::array<uint4, sizeof value / sizeof(uint4)>>(value);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      __stcs(reinterpret_cast<uint4*>(at) + i, pieces[i]);
    }
  }

  __device__ static void raise(std::uint64_t& target, std::uint64_t value) {
    Warp::raise(target, value);
  }
};

/// The blocks that a multiprocessor must have the registers for. A body's .cu file may raise it.
template <class Body>
constexpr int resident_blocks = 1;

template <class Body>
__global__ void __launch_bounds__(threads_in_block, resident_blocks<Body>)
    run_threads(const __grid_constant__ TeamArguments<Body> arguments) {
  const auto item = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  take_over();
  if (item < arguments.items) {
    arguments.body(item, GpuThread{});
  }
}

template <class Body>
void launch_threads(const Body& body, int items, CudaQueue& queue) {
  constexpr unsigned threads = threads_in_block;
  queue.launch(run_threads<Body>,
               {.grid = {divide_up(static_cast<unsigned>(items), threads), 1, 1},
                .block = {threads, 1, 1},
                .starts_early = true},
               {body, items});
}

} // namespace halograph::detail
