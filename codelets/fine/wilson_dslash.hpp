#pragma once

// The Wilson-clover dslash. In f32 a hop term moves 576 bytes a site: 384 of links in SU(3), whose
// third rows are not read, and a spinor in and out.

#include "codelets/fine/fine_dslash.hpp"

namespace halograph::detail {

/// A `ChiralBlock` for each chirality.
template <class Number>
using CloverBlocks = SiteTiles<Number, 2 * chiral_block_numbers>;

/// The fields of f64, f32 or `HalfPair`.
template <class Stored>
struct WilsonFields {
  static constexpr int halves = Paired<Stored> ? 2 : 1;
  static constexpr int spinor = spinor_numbers / halves;
  static constexpr int clover = 2 * chiral_block_numbers / halves;

  using LinkEntry = std::conditional_t<Paired<Stored>, Stored, Complex<Stored>>;
  using Links = HopMatrices<const LinkEntry>;
  using Clover = SiteTiles<const Complex<Stored>, clover>;
};

/// `add_projected` for all directions at once, from zero. `sign` is that of the forward ones.
template <class Real>
constexpr void sum_projected(Spinor<Real>& sum,
                             const std::array<HalfSpinor<Real>, directions>& halves, Real sign) {
  unrolled<half_spinor_numbers>([&](auto i) {
    const auto upper = [&](int mu) { return halves[reversed(mu)][i] + halves[mu][i]; };
    const auto lower = [&](int mu) {
      const GammaEntry g = gamma(mu, 2 + i / colours);
      const int j = g.column * colours + i % colours;
      return times_i_to(g.power, halves[reversed(mu)][j] - halves[mu][j]);
    };
    sum[i] = upper(0) + upper(1) + (upper(2) + upper(3));
    sum[half_spinor_numbers + i] = sign * (lower(0) + lower(1) + (lower(2) + lower(3)));
  });
}

/// What a step of a polynomial multiplies its two terms by.
struct StepWeights {
  double hops;
  double addend;
};

/// One domain's operator.
struct WilsonBuffers {
  Buffer links;
  Buffer clover;     ///< may be empty
  Buffer twist = {}; ///< likewise
  TimePhases phases = {};
  bool scaled = false;
  bool is_twisted = false; ///< whether the factors may have a diagonal
};

/// out = addend + X in_b + D in_a, or with `scaled` addend + X (in_b + D in_a). X is the dslash's
/// clover factor plus the `clover` blocks, if there are any. If the factors have a diagonal, X
/// gains their twist, times the `twist` blocks if there are any.
template <class Stored, KernelKind Kind>
struct WilsonDslash {
  using Number = Stored;
  using Entry = Complex<Stored>;
  using Fields = WilsonFields<Stored>;
  static constexpr int n = Fields::spinor;

  SiteWalk<Kind> walk;
  Fields::Links links;
  Fields::Clover clover;
  Fields::Clover twist;
  TimePhases phases;
  bool scaled;
  const StepWeights* weights;

  [[nodiscard]] constexpr std::size_t stash_bytes() const {
    return Kind.many && has_blocks() ? Fields::clover * sizeof(Complex<Stored>) : 0;
  }

  template <class Thread>
  constexpr void operator()(int item, Thread thread) const {
    using Real = Thread::Real;
    if (!walk.is_needed()) {
      return;
    }
    const DslashArgs& dslash = walk.dslash;
    const auto at = walk.spots(item, thread);
    const auto first = walk.positions(at, thread);
    const auto hops = walk.template shared<directions>(
        thread, [&](int d) { return walk.hops(at, d, 1, thread); });
    const auto source = [&](const void* vector, int step) {
      return walk.template later<n, const Entry>(vector, step);
    };
    const auto prefetch = [&](int step) { // what no earlier tile has read
      if (Thread::width == 1 && dslash.in_a != nullptr) {
        Thread::template prefetch<n>(source(dslash.in_a, step), hops(directions - 1).positions);
      }
      if (dslash.addend != nullptr) {
        Thread::template prefetch<n>(source(dslash.addend, step), first);
      }
    };
    if constexpr (Kind.many) {
      prefetch(0);
    }
    const auto entries = walk.reader(links, at, thread);
    const auto matrices = walk.template shared<directions>(thread, [&](int d) {
      return read_link<Thread>(entries, at.site, d,
                               !Kind.many || Thread::width > 1 || hops(d).taken != 0);
    });
    auto stash = Thread::template stash<Complex<Real>, Fields::clover>();
    if (Kind.many && has_blocks()) {
      const auto blocks = walk.reader(clover, at, thread);
      Thread::template repeat<Fields::clover>([&](int i) { stash[i] = blocks[i]; });
    }
    const decltype(first) addend_at{first.each, dslash.addend != nullptr ? first.row : -1};
    const Factors<Real> by = factors<Thread>();

    walk.for_each_source(at.source, [&](int step, bool more) {
      if (more) {
        prefetch(step + 1);
      }
      const auto for_each_hop = [&](auto use) {
        return project_hops(thread, at, hops, {step, more}, by.forward_sign, addend_at, use);
      };
      const auto matrix = [&](int d) -> decltype(auto) {
        if (step == 0) {
          Thread::look_ahead(entries, d);
        }
        return matrices(d);
      };
      std::array<Complex<Real>, n> sum; // NOLINT(*-member-init)
      const auto fetched = sum_hops<Thread>(sum, for_each_hop, matrix, by.forward_sign);

      Thread::template look_ahead<n>(
          walk.template upcoming<n, Entry>(dslash.out, step, more, thread), first);
      const auto in_b = [&] { return thread.template read<n>(source(dslash.in_b, step), first); };
      const auto add_twist = [&](auto& in, auto is_number) {
        turn<Thread>(in, at.odd);
        if (!is_number() && twist.numbers != nullptr) {
          add_blocks(sum, in, walk.reader(twist, at, thread));
        } else {
          unrolled<n>([&](auto i) { sum[i] = sum[i] + in[i]; });
        }
      };
      if (!has_blocks()) {
        add_clover_term<Thread>(sum, in_b, by, nullptr, add_twist);
      } else if constexpr (Kind.many) {
        add_clover_term<Thread>(sum, in_b, by, stash, add_twist);
      } else {
        add_clover_term<Thread>(sum, in_b, by, walk.reader(clover, at, thread), add_twist);
      }
      if (dslash.addend != nullptr) {
        Thread::template await<n, 0>();
        const auto addend = has_registers
                                ? Thread::template take<n>(fetched)
                                : thread.template read<n>(source(dslash.addend, step), first);
        unrolled<n>([&](auto i) { sum[i] = sum[i] + by.addend * addend[i]; });
      }
      thread.store(walk.template later<n, Entry>(dslash.out, step), first, sum);
    });
  }

private:
  /// To fetch the addend during the last hop.
  static constexpr bool has_registers = !Kind.many || Paired<Stored>;

  template <class Real>
  struct Factors {
    Real forward_sign;
    Real hops;
    Real diagonal;
    Real addend;
  };

  struct Step {
    int source;
    bool more;
  };

  [[nodiscard]] constexpr bool has_blocks() const {
    return clover.numbers != nullptr && (scaled || walk.dslash.plan.clover);
  }

  template <class Thread>
  [[nodiscard]] constexpr Factors<typename Thread::Real> factors() const {
    const DslashArgs& dslash = walk.dslash;
    const StepWeights step = weights != nullptr ? *weights : StepWeights{1, 1};
    return {Thread::filled(projector_sign(dimensions, dslash.plan.dagger)),
            Thread::filled(step.hops * factor_of(dslash, 0)),
            Thread::filled(dslash.factors->clover),
            Thread::filled(is_exterior(dslash.plan) ? 1 : step.addend)};
  }

  template <class Thread, class Reader>
  [[nodiscard]] constexpr auto read_link(const Reader& entries, const Thread::Int& site,
                                         int direction, bool is_used) const {
    using Real = Thread::Real;
    constexpr int two_rows = 2 * colours;
    const bool in_su3 = walk.dslash.factors->in_su3;
    decltype(read_matrix(entries, direction)) u; // NOLINT(*-member-init)
    unrolled<two_rows>([&](auto i) {
      u[i] = is_used ? entries[direction * link_numbers + i] : decltype(entries[0]){};
    });
    auto row = third_row(u);
    if (dimension_of(direction) == 3) {
      const unsigned on_face =
          Thread::lanes_where(walk.dslash.plan.geometry.on_face(site, direction));
      const Real sign = Thread::choose(phases.flips(direction) ? on_face : 0, -1, 1);
      if constexpr (Kind.lean) {
        unrolled<colours>([&](auto i) { row[i] = sign * row[i]; });
      } else {
        const Scalar cubed = phases.of_third_row(direction);
        const Complex<Real> phase{sign * Thread::filled(cubed.re), sign * Thread::filled(cubed.im)};
        unrolled<colours>([&](auto i) { row[i] = phase * row[i]; });
      }
    }
    unrolled<colours>([&](auto i) {
      u[two_rows + i] =
          in_su3 || !is_used ? row[i] : entries[direction * link_numbers + two_rows + i];
    });
    return u;
  }

  /// Calls `use(mu, direction, sign, half)` for each hop that is taken, where `half()` gives its
  /// projected spinor. Each hop's loads are started before the last one's arithmetic, and the
  /// result is the addend's, which come last.
  template <class Thread, class Int, class HopsOf, class Real, class Use>
  constexpr auto project_hops(Thread& thread, const Spots<Int>& at, const HopsOf& hops, Step step,
                              Real forward_sign, const Records<Int>& addend_at, Use use) const {
    const DslashArgs& dslash = walk.dslash;
    const Entry* in = walk.template later<n, const Entry>(dslash.in_a, step.source);
    const Entry* next =
        walk.template upcoming<n, Entry>(dslash.in_a, step.source, step.more, thread);
    const auto start = [&](int d) { return thread.template fetch<n>(in, hops(d).positions); };
    auto fetched = start(0);
    unrolled<dimensions>([&](auto mu) {
      Thread::template repeat<2>([&](int side) {
        const int d = mu + side * dimensions;
        const auto last = fetched;
        if (d + 1 < directions) {
          fetched = start(side == 0 ? reversed(d) : mu + 1);
        } else if (has_registers) {
          fetched = thread.template fetch<n>(
              walk.template later<n, const Entry>(dslash.addend, step.source), addend_at);
        }
        Thread::template await<n, 1>();
        if (const auto& hop = hops(d); Kind.whole || hop.taken != 0) {
          Thread::template look_ahead<n>(next, hop.positions);
          const Real sign = side == 1 ? forward_sign : -forward_sign;
          use(mu, d, sign, [&] {
            auto half = project<decltype(mu)::value>(Thread::template take<n>(last), sign);
            thread.replace(half, hop.leaving, [=, this, &at](int lane) {
              return walk.template ghost<Stored, n / 2>(at, lane, step.source, d, 1, Thread{});
            });
            return half;
          });
        }
      });
    });
    return fetched;
  }

  /// A GPU adds each hop as it comes. A CPU has too few registers for the sum, and so projects all
  /// hops, then multiplies all, and then adds.
  template <class Thread, class Real, class ForEachHop, class Matrix>
  static constexpr auto sum_hops(std::array<Complex<Real>, n>& sum, ForEachHop for_each_hop,
                                 Matrix matrix, Real forward_sign) {
    if constexpr (Thread::width == 1) {
      unrolled<n>([&](auto i) { sum[i].re = sum[i].im = Thread::filled(0); });
      return for_each_hop([&](auto mu, int d, Real sign, auto half) {
        const auto& u = matrix(d);
        add_projected<decltype(mu)::value>(sum, times(u, half()), sign);
      });
    } else {
      std::array<HalfSpinor<Real>, directions> halves; // NOLINT(*-member-init)
      unsigned taken = 0;
      const auto fetched = for_each_hop([&](auto /*mu*/, int d, const Real& /*sign*/, auto half) {
        halves[d] = half();
        taken |= 1U << d;
      });
      Thread::template repeat<directions>([&](int d) {
        if ((taken >> d & 1U) != 0) {
          halves[d] = times(matrix(d), halves[d]);
        } else {
          halves[d] = {};
        }
      });
      sum_projected(sum, halves, forward_sign);
      return fetched;
    }
  }

  /// out += a block times its part of `in`.
  template <class Real, std::size_t N, class Blocks>
  static constexpr void add_block(std::array<Complex<Real>, N>& out,
                                  const std::array<Complex<Real>, N>& in, const Blocks& blocks,
                                  int chirality) {
    ChiralBlock<Real> block; // NOLINT(*-member-init)
    unrolled<chiral_block_numbers>(
        [&](auto i) { block.packed[i] = blocks[chirality * chiral_block_numbers + i]; });
    const int begin = chirality * half_spinor_numbers;
    unrolled<half_spinor_numbers>([&](auto i) {
      Complex<Real>& sum = out[begin + i];
      unrolled<half_spinor_numbers>([&](auto j) {
        sum = i == j ? sum + block.at(i, j).re * in[begin + j]
                     : multiply_add(block.at(i, j), in[begin + j], sum);
      });
    });
  }

  template <class Real, class Blocks>
  static constexpr void add_blocks(std::array<Complex<Real>, n>& out,
                                   const std::array<Complex<Real>, n>& in, const Blocks& blocks) {
    if constexpr (Paired<Real>) {
      out = transposed(out);
      add_block(out, transposed(in), blocks, 0);
      out = transposed(out);
    } else {
      unrolled<2>([&](auto chirality) { add_block(out, in, blocks, chirality); });
    }
  }

  /// Turns the sum of the hops into all but the addend.
  template <class Thread, class Real, class Input, class Blocks, class AddTwist>
  constexpr void add_clover_term(std::array<Complex<Real>, n>& sum, Input in_b,
                                 const Factors<Real>& by, const Blocks& blocks,
                                 AddTwist add_twist) const {
    if (!scaled && !walk.dslash.plan.clover) {
      unrolled<n>([&](auto i) { sum[i] = by.hops * sum[i]; });
      return;
    }
    const Real before = scaled ? by.hops : Thread::filled(0);
    const Real after = scaled ? Thread::filled(0) : by.hops;
    auto in = walk.dslash.in_b != nullptr ? in_b() : std::array<Complex<Real>, n>{};
    unrolled<n>([&](auto i) {
      in[i] = in[i] + before * sum[i];
      sum[i] = after * sum[i] + by.diagonal * in[i];
    });
    if constexpr (!std::is_null_pointer_v<Blocks>) {
      add_blocks(sum, in, blocks);
    }
    if constexpr (!Kind.lean) {
      if (walk.dslash.factors->has_diagonal) {
        add_twist(in, std::is_null_pointer<Blocks>());
      }
    }
  }

  /// Multiplies by the factors' twist.
  template <class Thread, class Real, class Int>
  constexpr void turn(std::array<Complex<Real>, n>& in, const Int& is_odd) const {
    const auto [even, odd] = walk.dslash.factors->twists;
    const unsigned lanes = Thread::lanes_where(is_odd != 0);
    const Complex<Real> upper{Thread::choose(lanes, odd.re, even.re),
                              Thread::filled(walk.dslash.plan.dagger ? -1 : 1) *
                                  Thread::choose(lanes, odd.im, even.im)};
    unrolled<n>([&](auto i) { in[i] = (i < n / 2 ? upper : conj(upper)) * in[i]; });
  }
};

struct WilsonFace {
  template <class Real>
  static constexpr HalfSpinor<Real> record(const Complex<Real>* site, const FaceSpot& at) {
    const auto psi =
        *static_cast<const Numbers<Real, spinor_numbers>*>(static_cast<const void*>(site));
    return project_face(psi.values, at.direction, at.dagger);
  }
};

/// Rounds as the dslash does where it projects a neighbour itself.
struct HalfWilsonFace {
  static constexpr auto record(const Complex<float>* site, const FaceSpot& at) {
    const auto words = *static_cast<const Numbers<HalfPair, packed_spinor_numbers>*>(
        static_cast<const void*>(site));
    return std::bit_cast<std::array<Complex<float>, packed_spinor_numbers / 2>>(
        to_halves(project_face(from_halves(words.values), at.direction, at.dagger)));
  }
};

/// The 16-bit one if the call's vectors have `packed_spinor_numbers`.
Codelet wilson_codelet(DslashCall call, const WilsonBuffers& d);

} // namespace halograph::detail
