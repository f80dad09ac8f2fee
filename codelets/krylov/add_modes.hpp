#pragma once

// The update of a deflation, whose modes are the same for all sources.

#include "codelets/krylov/basis.hpp"
#include "codelets/launch/thread_body.hpp"

namespace halograph::detail::krylov {

constexpr int modes_tile = 6;

/// v[s] += sign sum_k weights[k, s] modes[k]. An item is a stretch of `Sources` sources.
template <class Real, int Sources>
struct AddModes {
  static constexpr int stretch = 32;
  static constexpr int batch = Sources == 1 ? long_batch<Real> : 4; ///< loads in flight

  Stack stack;
  int count;
  int sign;
  const Scalar* weights;
  const Pair<Real>* modes;
  Pair<Real>* v;

  [[nodiscard]] static constexpr int items(const Stack& stack) {
    return static_cast<int>(divide_up<std::int64_t>(stack.length, stretch)) *
           divide_up(stack.sources, Sources);
  }

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int tiles = divide_up(stack.sources, Sources);
    const std::int64_t begin = std::int64_t{item / tiles} * stretch;
    const int first = item % tiles * Sources;
    const std::int64_t left = stack.length - begin;
    team.for_each(static_cast<int>(left < stretch ? left : stretch), [&](int i) {
      const std::array<Pair<Real>, Sources> sums = sums_at(begin + i, first);
      unrolled<Sources>([&](auto s) {
        if (first + s < stack.sources) {
          Pair<Real>& own = v[stack.at(first + s, begin + i)];
          own = own + static_cast<Real>(sign) * sums[s];
        }
      });
    });
  }

private:
  /// Sources past the last repeat it, since a branch would serialise the loads.
  [[nodiscard]] constexpr auto sums_at(std::int64_t at, int first) const {
    std::array<Pair<Real>, Sources> sums{};
    const auto add = [&](auto size, int k) {
      std::array<Pair<Real>, size> terms{};
      unrolled<size>([&](auto b) { terms[b] = modes[(k + b) * stack.length + at]; });
      unrolled<size * Sources>([&](auto j) {
        const int source = std::min(first + j % Sources, stack.sources - 1);
        const auto weight = convert<Real>(weights[(k + j / Sources) * stack.sources + source]);
        sums[j % Sources] = multiply_add(weight, terms[j / Sources], sums[j % Sources]);
      });
    };
    int k = 0;
    for (; k + batch <= count; k += batch) {
      add(std::integral_constant<int, batch>(), k);
    }
    for (; k < count; ++k) {
      add(std::integral_constant<int, 1>(), k);
    }
    return sums;
  }
};

/// `modes` have one source each.
inline Codelet add_modes_codelet(const Arrays& v, int sign, const Arrays& modes,
                                 const Buffer& weights) {
  const Stack stack = stack_of(v);
  const auto make = [&]<class Real, int Sources>() {
    using Body = AddModes<Real, Sources>;
    return team_codelet(
        "axpy", {{v.buffer, Mode::read_write}, {modes.buffer, Mode::read}, {weights, Mode::read}},
        {.items = Body::items(stack),
         .bytes_per_item = Body::stretch * std::int64_t{sizeof(Pair<Real>)} * modes.count,
         .flops = 16.0 * static_cast<double>(stack.size()) * modes.count},
        [=](const Operands& at) {
          return Body{stack,
                      modes.count,
                      sign,
                      at.get<Scalar>(weights),
                      at.get<Pair<Real>>(modes.buffer),
                      at.get<Pair<Real>>(v.buffer)};
        });
  };
  return with_real(v.precision, [&]<class Real>(Real) {
    return v.sources == 1 ? make.template operator()<Real, 1>()
                          : make.template operator()<Real, modes_tile>();
  });
}

} // namespace halograph::detail::krylov
