#pragma once

#include "codelets/launch/half.hpp"
#include "codelets/launch/ptx.cuh"
#include "codelets/launch/team.cuh"
#include "codelets/launch/thread_body.hpp"
#include "fields/layout/site_arrays.hpp"

#include <bit>
#include <numeric>

namespace halograph::detail {

/// A GPU's thread, with numbers of `Stored`. `simd::Lanes` documents the members.
template <class Stored>
struct GpuThread : OneLane {
  using Real = Stored;

  /// The compiler would rather work a position out again for each source than keep it.
  __device__ static int kept(int position) {
    asm volatile("" : "+r"(position));
    return position;
  }

  template <std::size_t N>
  using Record = std::array<Complex<Real>, N>;

  template <std::size_t N>
  static constexpr int pieces = sizeof(Record<N>) / sizeof(uint4);

  template <std::size_t N>
  using Pieces = std::array<uint4, pieces<N>>;

  template <int N>
  __device__ static Record<N> read(Each<const Complex<Real>*> from) {
    return reinterpret_cast<const Numbers<Real, N>*>(from[0])->values;
  }

  template <std::size_t N>
  __device__ static void write(Each<Complex<Real>*> to, const Record<N>& numbers) {
    if constexpr (N % 2 == 0) {
      const auto own = std::bit_cast<Pieces<N>>(numbers);
      unrolled<pieces<N>>([&](auto k) { __stcs(reinterpret_cast<uint4*>(to[0]) + k, own[k]); });
    } else {
      *reinterpret_cast<Record<N>*>(to[0]) = numbers;
    }
  }

  template <int N>
  __device__ Record<N> read(const Complex<Real>* array, Records<int> at) {
    if constexpr (N % 2 == 0) {
      const auto fetched = fetch<N>(array, at);
      await<N, 0>();
      return take<N>(fetched);
    } else {
      return at.row >= 0 ? read<N>(places<N>(array, at.row)) : Record<N>{};
    }
  }

  template <int N>
  __device__ auto fetch(const Complex<Real>* array, Records<int> at) {
    const auto* from = reinterpret_cast<const uint4*>(array);
    if constexpr (slots<N> == 2) {
      __syncwarp();
      latest_ = 1 - latest_;
      if (array != nullptr) { // any record is cheaper than a branch
        for_each_piece<N>(std::max(at.row, 0), [&](int piece, const uint4& staged) {
          ptx::start_cached_copy(&staged, from + static_cast<unsigned>(piece));
        });
      }
      ptx::end_group_of_copies();
      return latest_;
    } else {
      Pieces<N> own;
      if (at.row >= 0) {
        from += static_cast<unsigned>(at.row * pieces<N>);
        unrolled<pieces<N>>([&](auto k) { own[k] = __ldca(from + k); });
      }
      return own;
    }
  }

  template <int N, int Later>
  __device__ static void await() {
    if constexpr (slots<N> == 2) {
      ptx::finish_groups<Later>();
      __syncwarp();
    }
  }

  template <int N>
  __device__ static Record<N> take(const Pieces<N>& fetched) {
    return std::bit_cast<Record<N>>(fetched);
  }

  template <int N>
  __device__ static Record<N> take(int slot) {
    Pieces<N> own;
    unrolled<pieces<N>>([&](auto k) { own[k] = staging<N>(slot, threadIdx.x % Warp::size, k); });
    return take<N>(own);
  }

  template <std::size_t N>
  __device__ void store(Complex<Real>* array, Records<int> at, const Record<N>& numbers) const {
    if constexpr (slots<N> == 0) {
      if (at.row >= 0) {
        write(places<N>(array, at.row), numbers);
      }
    } else {
      const auto own = std::bit_cast<Pieces<N>>(numbers);
      const unsigned lane = ptx::lane();
      __syncwarp();
      unrolled<pieces<N>>([&](auto k) { staging<N>(latest_, lane, k) = own[k]; });
      __syncwarp();
      for_each_piece<N>(at.row, [&](int piece, uint4 staged) {
        uint4* to = reinterpret_cast<uint4*>(array) + piece;
        if (piece >= 0) {
          __stcs(to, staged);
        }
      });
    }
  }

  /// With `Streamed`, what it reads is the first to leave the caches.
  template <class Number, int Tile, bool Streamed>
  struct Tiles {
    const Number* first;

    __device__ Number operator[](int i) const {
      if constexpr (Streamed) {
        using Bits = std::conditional_t<sizeof(Number) == sizeof(uint4), uint4,
                                        std::conditional_t<sizeof(Number) == 4, unsigned, uint2>>;
        return std::bit_cast<Number>(__ldcs(reinterpret_cast<const Bits*>(first) + i * Tile));
      } else {
        return first[i * Tile];
      }
    }
  };

  /// Tiles in f64 are so large that they are always streamed. The others, for one source, gain more
  /// from plain loads, which the compiler may move up.
  template <bool Kept, class Number, int Count, int Tile>
  __device__ static Tiles<Number, Tile, Tile != 1 && (Kept || sizeof(Number) == sizeof(uint4))>
  tiles(SiteTiles<const Number, Count, Tile> field, int site) {
    return {field.at(site)};
  }

  template <std::size_t N, class Numbers>
  __device__ static void replace(Record<N>& all, unsigned lanes, Numbers numbers) {
    if (lanes != 0) {
      all = numbers(0);
    }
  }

  template <std::size_t N, class Function>
  __device__ static void visit(const Record<N>& all, Function function) {
    function(0, all);
  }

  __device__ static Real choose(unsigned lanes, double inside, double outside) {
    return lanes != 0 ? filled(inside) : filled(outside);
  }

  __device__ static Real filled(double value) { return filled_with<Real>(value); }
  __device__ static Complex<Real> in_lanes(Complex<Real> z) { return z; }

  template <class T>
  struct Stash {
    T* first;

    __device__ T& operator[](int i) const { return first[i * threads_in_block]; }
  };

  template <class T, int Count>
  __device__ static Stash<T> stash() {
    extern __shared__ uint4 stashes[];
    return {reinterpret_cast<T*>(stashes) + threadIdx.x};
  }

  template <int N>
  __device__ static void prefetch(const Complex<Real>* array, Records<int> at) {
    for (int i = 0; i < N && at.row >= 0; i += 64 / sizeof *array) {
      ptx::prefetch(places<N>(array, at.row)[0] + i);
    }
  }

  __device__ static void raise(std::uint64_t& target, std::uint64_t value) {
    Warp::raise(target, value);
  }

private:
  /// If each thread moved a large record by itself, an instruction would touch a little of many
  /// cache lines, and the caches' tags would bound the kernel. So a warp moves such records as one
  /// run of 16-byte pieces, which change hands in shared memory. That pays for stores from 64 bytes
  /// on, and for loads, which take a second slot, from 128.
  template <std::size_t N>
  static constexpr int slots = std::min(pieces<N> / 4, 2);

  /// A record's pieces are permuted, so that piece k of eight threads in a row falls in different
  /// banks.
  template <std::size_t N>
  __device__ static uint4& staging(int slot, unsigned owner, unsigned k) {
    __shared__ uint4 memory[threads_in_block / Warp::size][slots<N>][Warp::size * pieces<N>];
    constexpr unsigned clashes = std::gcd(pieces<N>, 8);
    return memory[threadIdx.x / Warp::size][slot]
                 [owner * pieces<N> + (k ^ owner % 8 * clashes / 8)];
  }

  /// With the piece's index in the array, which is negative if its record's position is.
  template <std::size_t N, class Function>
  __device__ void for_each_piece(int position, Function function) const {
    const unsigned lane = ptx::lane();
    unrolled<pieces<N>>([&](auto i) {
      const unsigned owner = (i * Warp::size + lane) / pieces<N>;
      const unsigned k = (i * Warp::size + lane) % pieces<N>;
      function(__shfl_sync(~0U, position * pieces<N>, owner) + static_cast<int>(k),
               staging<N>(latest_, owner, k));
    });
  }

  int latest_ = 0; ///< slot
};

/// The type of numbers that a body's threads move, if it says so.
template <class Body>
struct NumbersOf {
  using Type = float;
};

template <class Body>
  requires requires { typename Body::Number; }
struct NumbersOf<Body> {
  using Type = typename Body::Number;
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
    arguments.body(item, GpuThread<typename NumbersOf<Body>::Type>{});
  }
}

template <class Body>
void launch_threads(const Body& body, int items, CudaQueue& queue) {
  constexpr unsigned threads = threads_in_block;
  queue.launch(run_threads<Body>,
               {.grid = {divide_up(static_cast<unsigned>(items), threads), 1, 1},
                .block = {threads, 1, 1},
                .shared_bytes = threads * stash_bytes_of(body),
                .starts_early = true},
               {body, items});
}

} // namespace halograph::detail
