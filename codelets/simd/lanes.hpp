#pragma once

// A thread body on a CPU. Each lane of a register is one of a GPU's threads, so the body's
// arithmetic is the same, and only its loads and stores differ: they transpose. `GpuThread` is the
// same with one lane.

#include "codelets/launch/half.hpp"
#include "codelets/launch/thread_body.hpp"
#include "codelets/simd/kernels.hpp"
#include "fields/layout/site_arrays.hpp"

#include <cstring>

namespace halograph::detail::simd {

/// The compiler's own vector type.
template <class Real, int Width>
struct RegisterOf {
  using Type [[gnu::vector_size(Width * sizeof(Real))]] = Real;
};

/// Lane i of the result is lane `from(i)` of `a` followed by `b`.
template <int Width, class Register, class From>
auto shuffled(const Register& a, const Register& b, From /*from*/) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
#if defined(__clang__) || __GNUC__ >= 12
    return __builtin_shufflevector(a, b, From{}(I)...);
#else
    constexpr int given = sizeof a / sizeof a[0];
    if constexpr (given == Width) {
      return __builtin_shuffle(a, b, decltype(a < b){From{}(I)...});
    } else {
      using Result = typename RegisterOf<std::remove_cvref_t<decltype(a[0])>, Width>::Type;
      return Result{(From{}(I) < given ? a : b)[From{}(I) % given]...};
    }
#endif
  }(std::make_integer_sequence<int, Width>());
}

inline void fetch_line(const void* at) {
  __builtin_prefetch(at);
  asm volatile(""); // or else GCC finds that a call has no effect, and drops it
}

/// Threads with numbers of `Stored`, in registers of 16 or 32 `Bytes`.
template <class Stored, int Bytes>
class Lanes {
public:
  static constexpr int width = Bytes / sizeof(Stored);
  using Real = RegisterOf<Stored, width>::Type;

  template <class T>
  using Each = std::array<T, width>;

  using Int = RegisterOf<int, width>::Type;

  /// What `function` gives for each lane.
  template <class Function>
  static Int ints(Function function) {
    return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
      return Int{function(Lane)...};
    }(std::make_integer_sequence<int, width>());
  }

  static Int counting(int first) {
    return first + ints([](int lane) { return lane; });
  }

  static int in_lane(const Int& all, int lane) { return all[lane]; }

  /// A mask, with a bit for each lane in which a comparison `holds`.
  static unsigned lanes_where(const Int& holds) {
    Int bits = holds & ints([](int lane) { return 1 << lane; });
    unrolled<std::bit_width(unsigned{width}) - 1>([&](auto round) {
      bits |= shuffled<width>(bits, bits, [](int i) { return i ^ 1 << decltype(round)::value; });
    });
    return static_cast<unsigned>(bits[0]);
  }

  /// A loop that a GPU unrolls, and a CPU does not: its cache for instructions is small.
  template <int Count, class Function>
  static void repeat(Function function) {
    int count = Count;     // NOLINT(misc-const-correctness)
    asm("" : "+r"(count)); // which the compiler then cannot know
    for (int i = 0; i < count; ++i) {
      function(i);
    }
  }

  /// In an array of records of `N` numbers, with negative positions as in `Records`.
  template <int N, class Number>
  static Each<Number*> places(Number* array, const Int& positions) {
    Number* none = nullptr;
    if constexpr (std::is_const_v<Number>) {
      none = zeros.data();
    }
    return each_lane<Lanes>([&](int lane) {
      const int position = positions[lane];
      return position >= 0 ? array + std::size_t{static_cast<unsigned>(position)} * N : none;
    });
  }

  /// For positions that are to stay in a GPU's registers.
  static Int kept(const Int& positions) { return positions; }

  static Records<Int> records(const Int& positions) {
    return {positions, lanes_where(positions != counting(positions[0])) == 0 ? positions[0] : -1};
  }

  /// The same in every lane.
  static Real filled(double value) { return broadcast(static_cast<Stored>(value)); }
  static Complex<Real> in_lanes(Complex<Stored> z) { return {broadcast(z.re), broadcast(z.im)}; }

  /// For a place to read that may be null.
  static const Complex<Stored>* or_zeros(const Complex<Stored>* place) {
    return place != nullptr ? place : zeros.data();
  }

  /// `N` numbers in a row from each place.
  template <int N>
  static std::array<Complex<Real>, N> read(const Each<const Complex<Stored>*>& from) {
    static_assert(2 * N >= piece && N <= spinor_numbers);
    std::array<Complex<Real>, N> numbers; // NOLINT(*-member-init)
    for_each_piece<N>([&](int first) {
      Square square; // NOLINT(*-member-init)
      unrolled<piece>(
          [&](auto i) { square[i] = joined(from[i] + first, from[(i + piece) % width] + first); });
      square = transposed(square);
      unrolled<piece / 2>([&](auto i) { numbers[first + i] = {square[2 * i], square[2 * i + 1]}; });
    });
    return numbers;
  }

  template <int N>
  static std::array<Complex<Real>, N> read(const Complex<Stored>* array, const Records<Int>& at) {
    if (N <= colours && at.row < 0) { // so little code is worth a second copy
      return read<N>(places<N>(array, at.each));
    }
    std::array<Complex<Stored>, N * width> row; // NOLINT(*-member-init)
    const Complex<Stored>* first = row.data();
    if (at.row >= 0) {
      first = array + std::int64_t{at.row} * N;
    } else {
      gather<N>(row.data(), array, at.each);
    }
    return read<N>(each_lane<Lanes>([&](int lane) { return first + lane * N; }));
  }

  /// The same in two steps, between which a GPU's loads are in flight. `at` outlives both.
  /// All threads of a warp call `fetch` together, and before a `take`
  /// also `await`, with the fetches that have followed. Two may be pending.
  template <int N, int Later>
  static void await() {}
  template <int N>
  static auto fetch(const Complex<Stored>* array, const Records<Int>& at) {
    return std::pair(array, &at);
  }
  template <int N>
  static auto take(const std::pair<const Complex<Stored>*, const Records<Int>*>& fetched) {
    return read<N>(fetched.first, *fetched.second);
  }

  /// To the places that are not null.
  template <std::size_t N>
  static void write(Each<Complex<Stored>*> to, const std::array<Complex<Real>, N>& numbers) {
    std::array<Complex<Stored>, N> nowhere; // NOLINT(*-member-init)
    for (Complex<Stored>*& each : to) {
      each = each != nullptr ? each : nowhere.data();
    }
    write_all(to, numbers);
  }

  /// The same for all threads of a warp at once, and into one array.
  template <std::size_t N>
  static void store(Complex<Stored>* array, const Records<Int>& at,
                    const std::array<Complex<Real>, N>& numbers) {
    std::array<Complex<Stored>, N * width> row; // NOLINT(*-member-init)
    Complex<Stored>* first =
        at.row >= 0 ? array + static_cast<std::size_t>(at.row) * N : row.data();
    write_all(each_lane<Lanes>([&](int lane) { return first + lane * N; }), numbers);
    if (at.row < 0) {
      scatter<N>(array, at.each, row.data());
    }
  }

  /// Reads a field of `Count` numbers a site in `SiteTiles`, once. Meanwhile it fetches as many
  /// bytes of the next tile, in order: half as it reads, and half in `look_ahead`. All at once
  /// would fill the core's queue of misses, and stall it.
  template <int Count, int Tile>
  class Tiles {
  public:
    Tiles(SiteTiles<const Complex<Stored>, Count, Tile> field, const Int& sites)
        : first_(field.at(sites[0])),
          ahead_(field.numbers + (std::int64_t{sites[0]} + Tile) * Count) {
      if (sites[0] % Tile + width > Tile || records(sites).row < 0) {
        repeat<width>([&](int lane) {
          const Complex<Stored>* from = field.at(sites[lane]);
          for (int i = 0; i < Count; ++i) {
            copy_[i * width + lane] = from[i * Tile];
          }
        });
        first_ = copy_.data();
        pitch_ = width;
      }
    }
    Tiles(const Tiles&) = delete;
    Tiles& operator=(const Tiles&) = delete;
    ~Tiles() = default;

    Complex<Real> operator[](int i) const {
      const Complex<Stored>* from = first_ + i * pitch_;
      fetch_line(ahead_ + i * (width / 2));
      const Real a = joined(from, from + piece);
      const Real b = joined(from + piece / 2, from + piece / 2 + piece);
      return {shuffled<width>(a, b, [](int k) { return alternate(k); }),
              shuffled<width>(a, b, [](int k) { return alternate(k) + 1; })};
    }

    void look_ahead(int direction) const {
      constexpr int share = Count * width / 2 / directions;
      unrolled<divide_up(share, line)>(
          [&](auto i) { fetch_line(ahead_ + (directions + direction) * share + i * line); });
    }

  private:
    static constexpr int alternate(int k) {
      return k / piece * piece + 2 * k % piece + (k % piece >= piece / 2 ? width : 0);
    }

    const Complex<Stored>* first_;
    const Complex<Stored>* ahead_;
    int pitch_ = Tile;
    std::array<Complex<Stored>, Count * width> copy_;
  };

  /// `Kept` says that the thread keeps what it reads for a long while, so that no cache need.
  template <bool Kept, int Count, int Tile>
  static Tiles<Count, Tile> tiles(SiteTiles<const Complex<Stored>, Count, Tile> field,
                                  const Int& sites) {
    return {field, sites};
  }

  /// Puts what `numbers(lane)` gives into the lanes of the mask.
  template <std::size_t N, class Numbers>
  static void replace(std::array<Complex<Real>, N>& all, unsigned lanes, Numbers numbers) {
    if (lanes == 0) [[likely]] {
      return;
    }
    Each<std::array<Complex<Stored>, N>> each; // NOLINT(*-member-init)
    write(each_lane<Lanes>([&](int lane) { return each[lane].data(); }), all);
    fill(each, lanes, numbers);
    all = read<N>(each_lane<Lanes>([&](int lane) { return std::as_const(each[lane]).data(); }));
  }

  /// Calls `function` with each lane and its numbers.
  template <std::size_t N, class Function>
  static void visit(const std::array<Complex<Real>, N>& all, Function function) {
    Each<std::array<Complex<Stored>, N>> each; // NOLINT(*-member-init)
    write(each_lane<Lanes>([&](int lane) { return each[lane].data(); }), all);
    for (int lane = 0; lane < width; ++lane) {
      function(lane, each[lane]);
    }
  }

  /// `inside` in the lanes of the mask, and `outside` in the others.
  static Real choose(unsigned lanes, double inside, double outside) {
    const Real bits = __builtin_convertvector(
        static_cast<int>(lanes) & ints([](int lane) { return 1 << lane; }), Real);
    return bits != 0 ? filled(inside) : filled(outside);
  }

  /// Room that spares a GPU's registers. A body that uses it says how many `stash_bytes`.
  template <class T, int Count>
  static std::array<T, Count> stash() {
    std::array<T, Count> room; // NOLINT(*-member-init)
    return room;
  }

  /// Of records that will soon be used.
  template <int N>
  static void prefetch(const Complex<Stored>* array, const Records<Int>& at) {
    if (at.row >= 0) {
      unrolled<divide_up(width * N, line)>(
          [&](auto i) { fetch_line(array + std::int64_t{at.row} * N + i * line); });
    }
  }

  /// Such hints as only a CPU needs. For tiles, there is one with each direction.
  template <int N>
  static void look_ahead(const Complex<Stored>* array, const Records<Int>& at) {
    prefetch<N>(array, at);
  }
  template <int Count, int Tile>
  static void look_ahead(const Tiles<Count, Tile>& tiles, int direction) {
    tiles.look_ahead(direction);
  }

private:
  static constexpr int line = 64 / sizeof(Complex<Stored>); ///< of a cache
  static constexpr std::array<Complex<Stored>, spinor_numbers> zeros{};

  /// The reals in 16 bytes, within which a shuffle is cheap.
  static constexpr int piece = 16 / sizeof(Stored);
  using Square = std::array<Real, piece>;

  /// By way of one piece, since GCC would insert each lane of a wide register by itself.
  static Real broadcast(Stored value) {
    const auto narrow = value - typename RegisterOf<Stored, piece>::Type{};
    return shuffled<width>(narrow, narrow, [](int /*lane*/) { return 0; });
  }

  template <int N>
  [[gnu::noinline]] static void gather(Complex<Stored>* row, const Complex<Stored>* array,
                                       const Int& positions) {
    for (const Complex<Stored>* from : places<N>(array, positions)) {
      for_each_piece<N>([&](int first) { std::memcpy(row + first, from + first, 16); });
      row += N;
    }
  }

  template <int N>
  [[gnu::noinline]] static void scatter(Complex<Stored>* array, const Int& positions,
                                        const Complex<Stored>* row) {
    for (Complex<Stored>* to : places<N>(array, positions)) {
      if (to != nullptr) {
        std::memcpy(to, row, N * sizeof *row);
      }
      row += N;
    }
  }

  template <std::size_t N>
  static void write_all(const Each<Complex<Stored>*>& to,
                        const std::array<Complex<Real>, N>& numbers) {
    for_each_piece<static_cast<int>(N)>([&](int first) {
      Square square; // NOLINT(*-member-init)
      unrolled<piece>([&](auto i) {
        square[i] = i % 2 == 0 ? numbers[first + i / 2].re : numbers[first + i / 2].im;
      });
      square = transposed(square);
      unrolled<width>([&](auto lane) {
        const Real both = square[lane % piece];
        std::memcpy(static_cast<void*>(to[lane] + first),
                    reinterpret_cast<const std::byte*>(&both) + lane / piece * 16, 16);
      });
    });
  }

  template <class Record, class Numbers>
  [[gnu::noinline]] static void fill(Each<Record>& each, unsigned lanes, Numbers numbers) {
    for (; lanes != 0; lanes &= lanes - 1) {
      each[std::countr_zero(lanes)] = numbers(std::countr_zero(lanes));
    }
  }

  /// With the first number of each. The last may overlap the one before.
  template <int N, class Function>
  static void for_each_piece(Function function) {
    unrolled<divide_up(2 * N, piece)>(
        [&](auto k) { function(std::min(k * piece / 2, N - piece / 2)); });
  }

  /// A piece from `low`, and in a wide register then one from `high`.
  static Real joined(const void* low, [[maybe_unused]] const void* high) {
    typename RegisterOf<Stored, piece>::Type first;
    std::memcpy(&first, low, sizeof first);
    if constexpr (width == piece) {
      return first;
    } else {
      decltype(first) second;
      std::memcpy(&second, high, sizeof second);
      return shuffled<width>(first, second, [](int i) { return i; });
    }
  }

  /// Runs of `Run` lanes from `a` and `b` in turn, from one half of each piece.
  template <int Run, int Half>
  static Real zipped(const Real& a, const Real& b) {
    return shuffled<width>(a, b, [](int i) {
      const int k = i % piece;
      return i - k + Half * piece / 2 + k / (2 * Run) * Run + k % Run + k / Run % 2 * width;
    });
  }

  /// Within each piece.
  static Square transposed(const Square& s) {
    if constexpr (piece == 2) {
      return {zipped<1, 0>(s[0], s[1]), zipped<1, 1>(s[0], s[1])};
    } else {
      const Square t{zipped<1, 0>(s[0], s[1]), zipped<1, 1>(s[0], s[1]), zipped<1, 0>(s[2], s[3]),
                     zipped<1, 1>(s[2], s[3])};
      return {zipped<2, 0>(t[0], t[2]), zipped<2, 1>(t[0], t[2]), zipped<2, 0>(t[1], t[3]),
              zipped<2, 1>(t[1], t[3])};
    }
  }
};

/// What a CPU computes with in place of a `HalfPair`.
struct FloatPair {
  using Register [[gnu::vector_size(2 * sizeof(float))]] = float;

  Register both;

  static FloatPair of(float first, float second) { return {Register{first, second}}; }

  template <int First, int Second>
  static FloatPair pick(FloatPair a, FloatPair b) {
    return {shuffled<2>(a.both, b.both, [](int i) { return i == 0 ? First : Second; })};
  }

  FloatPair operator-() const { return {-both}; }
  FloatPair operator+(FloatPair b) const { return {both + b.both}; }
  FloatPair operator-(FloatPair b) const { return {both - b.both}; }
  FloatPair operator*(FloatPair b) const { return {both * b.both}; }
};

/// One thread. The 16-bit format is there for GPUs, and a CPU's smoother works in f32.
template <int Bytes>
class Lanes<HalfPair, Bytes> : public OneLane {
public:
  using Real = FloatPair;

  template <int N>
  static const Complex<HalfPair>* fetch(const Complex<HalfPair>* array, Records<int> at) {
    return places<N>(array, at.row)[0];
  }

  template <int N>
  static auto read(const Complex<HalfPair>* array, Records<int> at) {
    return take<N>(fetch<N>(array, at));
  }

  template <int N>
  static std::array<Complex<Real>, N> take(const Complex<HalfPair>* fetched) {
    std::array<Complex<Real>, N> numbers{};
    for (int i = 0; i < N && fetched != nullptr; ++i) {
      numbers[i] = widened(fetched[i]);
    }
    return numbers;
  }

  template <std::size_t N>
  static void store(Complex<HalfPair>* array, Records<int> at,
                    const std::array<Complex<Real>, N>& numbers) {
    for (std::size_t i = 0; i < N && at.row >= 0; ++i) {
      array[at.row * N + i] = {rounded(numbers[i].re), rounded(numbers[i].im)};
    }
  }

  template <class Number, int Tile>
  struct Tiles {
    const Number* first;

    auto operator[](int i) const { return widened(first[i * Tile]); }
  };

  template <bool Kept, class Number, int Count, int Tile>
  static Tiles<Number, Tile> tiles(SiteTiles<const Number, Count, Tile> field, int site) {
    return {field.at(site)};
  }

  template <std::size_t N, class Numbers>
  static void replace(std::array<Complex<Real>, N>& all, unsigned lanes, Numbers numbers) {
    if (lanes != 0) {
      all = take<N>(numbers(0).data());
    }
  }

  static Real filled(double value) { return filled_with<Real>(value); }

  static Real choose(unsigned lanes, double inside, double outside) {
    return filled(lanes != 0 ? inside : outside);
  }

  template <class T, int Count>
  static std::array<T, Count> stash() {
    return {};
  }

  template <int N>
  static void prefetch(const Complex<HalfPair>* /*array*/, Records<int> /*at*/) {}

private:
  [[gnu::noinline]] static Real widened(HalfPair word) { return Real::of(word[0], word[1]); }
  [[gnu::noinline]] static HalfPair rounded(Real pair) {
    return HalfPair::of(pair.both[0], pair.both[1]);
  }
  static Complex<Real> widened(Complex<HalfPair> z) { return {widened(z.re), widened(z.im)}; }
};

/// A team of one, whose `Thread` has lanes.
template <int Bytes>
struct LanesTeam : Solo {
  template <class Stored>
  using Thread = Lanes<Stored, Bytes>;

  template <class Register>
  static auto sum(const Register& lanes) {
    auto total = lanes[0];
    for (std::size_t lane = 1; lane < Bytes / sizeof total; ++lane) {
      total += lanes[lane];
    }
    return total;
  }
};

// Only these entry points are compiled for an instruction set, with all that they call inlined. So
// the linker finds no second copy of a function, which an older processor could not run.

template <class Work>
[[gnu::flatten]] void on_narrow_registers(const Work& work) {
  work(std::integral_constant<int, 16>());
}

#ifdef __x86_64__
#ifdef __clang__
#define HALOGRAPH_WIDE_TARGET "avx2,fma"
#else // which would copy a register in halves
#define HALOGRAPH_WIDE_TARGET "avx2,fma,prefer-vector-width=256"
#endif

template <class Work>
[[gnu::flatten, gnu::target(HALOGRAPH_WIDE_TARGET)]] void on_wide_registers(const Work& work) {
  work(std::integral_constant<int, 32>());
}
#endif

/// Calls `work` with the bytes of a register as a type, in code for those that the dispatch allows.
template <class Work>
void on_registers(const Work& work) {
#ifdef __x86_64__
  if (widest_kernels().register_bytes >= 32) {
    on_wide_registers(work);
    return;
  }
#endif
  on_narrow_registers(work);
}

/// Gives `codelet` a CPU body whose lanes are the items of a thread body, in numbers of `Stored`.
template <class Stored, class Bind>
void add_lanes_body(Codelet& codelet, const Workload& work, const Bind& bind) {
  constexpr int run = Interleaving::run;
  codelet.items = divide_up(work.items, run);
  codelet.tile = tile_for(codelet.items, run * work.bytes_per_item);
  codelet.flops = work.flops;
  codelet.cpu = [bind](const Operands& operands, Range runs) {
    const auto body = bind(operands);
    const auto on_lanes = [&](auto bytes) {
      using Thread = Lanes<Stored, bytes()>;
      for (std::int64_t item = runs.begin * run; item < runs.end * run; item += Thread::width) {
        body(static_cast<int>(item), Thread{});
      }
    };
    if constexpr (std::is_same_v<Stored, HalfPair>) {
      on_narrow_registers(on_lanes);
    } else {
      on_registers(on_lanes);
    }
  };
}

/// The same for the items of a team's body.
template <class Bind>
void add_lanes_team(Codelet& codelet, const Workload& work, const Bind& bind) {
  codelet.items = work.items;
  codelet.tile = tile_for(work.items, work.bytes_per_item);
  codelet.flops = work.flops;
  codelet.cpu = [bind](const Operands& operands, Range items) {
    const auto body = bind(operands);
    on_registers([&](auto bytes) {
      for (std::int64_t item = items.begin; item < items.end; ++item) {
        body(static_cast<int>(item), LanesTeam<bytes()>{});
      }
    });
  };
}

} // namespace halograph::detail::simd
