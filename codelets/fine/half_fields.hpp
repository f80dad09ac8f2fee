#pragma once

// Between f32 and the 16-bit format of codelets/launch/half.hpp.

#include "codelets/fine/wilson_dslash.hpp"

namespace halograph::detail {

/// An item is the same number of all eight links of a site.
struct HalveLinks {
  const Complex<float>* links;
  HalfPair* halves;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    for (std::int64_t d = 0; d < directions; ++d) {
      const std::int64_t at = (item / run * directions + d) * run + item % run;
      halves[at] = HalfPair::of(links[at].re, links[at].im);
    }
  }

  static constexpr int run = link_numbers * site_tile;
};

/// An item is a number of a site's first block, and the same of its second.
struct HalveClover {
  const Complex<float>* blocks;
  Complex<HalfPair>* halves;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    constexpr int run = chiral_block_numbers * site_tile;
    const Complex<float>* first = blocks + std::int64_t{item / run} * run + item;
    halves[item] = {HalfPair::of(first->re, first[run].re), HalfPair::of(first->im, first[run].im)};
  }
};

/// A vector in both formats. An item of the kernels below is one chirality of a site.
struct HalfVectorParts {
  using Floats = Numbers<float, half_spinor_numbers>;
  using Halves = std::array<Complex<HalfPair>, colours>;

  Floats* floats;
  Halves* halves;
  const float* scales; ///< of each source's halves, for a vector of one parity; or null for 1
  Divisor per_source;

  [[nodiscard]] constexpr float scale(int item) const {
    return scales != nullptr ? scales[item / per_source] : 1;
  }
};

/// halves = scale (floats - less), where there is a `less`.
struct ToHalves {
  HalfVectorParts vector;
  const HalfVectorParts::Floats* less;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    HalfVectorParts::Floats given = vector.floats[item];
    if (less != nullptr) {
      const HalfVectorParts::Floats other = less[item];
      for (int i = 0; i < half_spinor_numbers; ++i) {
        given.values[i] = given.values[i] - other.values[i];
      }
    }
    vector.halves[item] = to_halves(given.values, vector.scale(item));
  }
};

/// floats += halves / scale, for the numbers that have not overflowed.
struct AddHalves {
  HalfVectorParts vector;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    HalfVectorParts::Floats sum = vector.floats[item];
    const auto terms = from_halves(HalfVectorParts::Halves(vector.halves[item]));
    const float factor = 1 / vector.scale(item);
    for (int i = 0; i < half_spinor_numbers; ++i) {
      const Complex<float> term = factor * terms[i];
      sum.values[i] = term.re * 0 + term.im * 0 == 0 ? sum.values[i] + term : sum.values[i];
    }
    vector.floats[item] = sum;
  }
};

/// floats = halves
struct FromHalves {
  HalfVectorParts vector;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    vector.floats[item].values = from_halves(vector.halves[item]);
  }
};

/// Any numbers, with the real and the imaginary part in a word. An item is one of them.
struct HalveNumbers {
  const Complex<float>* numbers;
  HalfPair* halves;
  double factor;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    const Complex<float> number = convert<float>(factor * convert<double>(numbers[item]));
    halves[item] = HalfPair::of(number.re, number.im);
  }
};

struct WidenNumbers {
  const HalfPair* halves;
  Complex<float>* numbers;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    const HalfPair word = halves[item];
    numbers[item] = {word[0], word[1]};
  }
};

Codelet halve_numbers_codelet(const Buffer& halves, const Buffer& numbers, double factor);
Codelet widen_numbers_codelet(const Buffer& numbers, const Buffer& halves);

Codelet halve_links_codelet(const Buffer& links, const Buffer& halves);
Codelet halve_clover_codelet(const Buffer& blocks, const Buffer& halves);

/// One domain's part of a vector in both formats, and a float for each source or nothing.
struct HalfVectorBuffers {
  Buffer floats;
  Buffer halves;
  Buffer scales;
};

Codelet to_halves_codelet(const HalfVectorBuffers& vector, const Buffer& less);
Codelet add_halves_codelet(const HalfVectorBuffers& vector);
Codelet from_halves_codelet(const HalfVectorBuffers& vector);

} // namespace halograph::detail
