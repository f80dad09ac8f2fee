#pragma once

// One domain's part of some vectors, as codelets take it and as kernels do.

#include "codelets/launch/team.hpp"
#include "fields/layout/formats.hpp"

#include <halograph/graph/codelet.hpp>

#include <climits>
#include <span>

namespace halograph::detail {

/// Where the items of a vector's sources lie: the even part of each in turn, and then the odd ones.
struct Stack {
  std::int64_t length; ///< of one source
  std::int64_t even;   ///< of its first part, which is all for a single parity
  int sources;

  [[nodiscard]] constexpr std::int64_t size() const { return length * sources; }

  /// Itself, in a form that the compiler can fold if it is known to have `OneSource`.
  template <bool OneSource>
  [[nodiscard]] constexpr Stack known() const {
    return {length, even, OneSource ? 1 : sources};
  }

  [[nodiscard]] constexpr std::int64_t at(int source, std::int64_t i) const {
    return i + (i < even ? source * even : (sources - 1) * even + source * (length - even));
  }
};

/// `count` vectors, one after another in a buffer.
struct Arrays {
  Buffer buffer;
  Precision precision = Precision::f64;
  int count = 1;
  int sources = 1;
  std::int64_t odd_pairs = 0; ///< of one source, where both parities are held
};

/// Of the `Pair`s in each vector.
inline Stack stack_of(const Arrays& arrays) {
  const std::int64_t pairs = static_cast<std::int64_t>(arrays.buffer.size()) /
                             (2 * complex_bytes(arrays.precision) * arrays.count * arrays.sources);
  return {pairs, pairs - arrays.odd_pairs, arrays.sources};
}

inline int count_of(std::span<const Arrays> list) {
  int count = 0;
  for (const Arrays& arrays : list) {
    count += arrays.count;
  }
  return count;
}

inline void declare(std::vector<Access>& accesses, std::span<const Arrays> list, Mode mode) {
  for (const Arrays& arrays : list) {
    accesses.push_back({arrays.buffer, mode});
  }
}

/// The addresses of up to `most` `Arrays`, numbered through as one list.
class ArrayList {
public:
  static constexpr std::size_t most = 16;

  /// Moves the buffers of `list` to the end of `accesses`, which holds no empty one.
  ArrayList(std::vector<Arrays> list, std::vector<Access>& accesses, Mode mode)
      : first_access_(accesses.size()), runs_(list.size()) {
    begin_.fill(INT_MAX);
    for (std::size_t i = 0; i < runs_; ++i) {
      accesses.push_back({std::move(list[i].buffer), mode});
      begin_[i] = count_;
      count_ += list[i].count;
    }
  }

  void bind(const Operands& at) {
    for (std::size_t i = 0; i < runs_; ++i) {
      address_[i] = at[first_access_ + i];
    }
  }

  [[nodiscard]] constexpr int count() const { return count_; }

  template <class Real>
  [[nodiscard]] constexpr Pair<Real>* get(int i, std::int64_t pairs) const {
    int run = 0;
    for (std::size_t later = 1; later < most; ++later) {
      run += i >= begin_[later] ? 1 : 0;
    }
    return static_cast<Pair<Real>*>(address_[run]) + (i - begin_[run]) * pairs;
  }

private:
  std::array<void*, most> address_{};
  std::array<int, most> begin_{};
  int count_ = 0;
  std::size_t first_access_;
  std::size_t runs_;
};

/// Each source of a vector cut into stretches, an item each.
class Stretches {
public:
  constexpr Stretches(const Stack& stack, int stretch)
      : stack_(stack), stretch_(stretch),
        per_source_(static_cast<int>(divide_up<std::int64_t>(stack.length, stretch)) +
                    (stack.length == 0 ? 1 : 0)) {}

  [[nodiscard]] constexpr const Stack& stack() const { return stack_; }
  [[nodiscard]] constexpr int count() const { return per_source_.value() * stack_.sources; }

  // These are quicker for a team that only ever has one source.

  template <class Team = Solo>
  [[nodiscard]] constexpr int source_of(int item, Team /*team*/ = {}) const {
    return Team::one_source ? 0 : item / per_source_;
  }

  template <class Team = Solo>
  [[nodiscard]] constexpr int length_of(int item, Team team = {}) const {
    const std::int64_t left = stack_.length - begin_of(item, team);
    return static_cast<int>(left < stretch_ ? left : stretch_);
  }

  /// Where index `i` of a stretch lies in the vector.
  template <class Team = Solo>
  [[nodiscard]] constexpr std::int64_t at(int item, int i, Team team = {}) const {
    return stack_.known<Team::one_source>().at(source_of(item, team), begin_of(item, team) + i);
  }

  /// Shares the places of a stretch among a team.
  template <class Team, class Function>
  constexpr void for_each(int item, Team team, Function function) const {
    const int length = length_of(item, team);
    if constexpr (std::is_same_v<Team, Solo>) { // a plain loop, but where the parity changes
      if (const std::int64_t first = at(item, 0); at(item, length - 1) == first + length - 1) {
        team.for_each(length, [&](int i) { function(first + i); });
        return;
      }
    }
    team.for_each(length, [&](int i) { function(at(item, i, team)); });
  }

  /// Where a stretch begins in its source.
  template <class Team>
  [[nodiscard]] constexpr std::int64_t begin_of(int item, Team team) const {
    return std::int64_t{item - source_of(item, team) * per_source_.value()} * stretch_;
  }

private:
  Stack stack_;
  int stretch_;
  Divisor per_source_;
};

/// A pair for each of a warp's threads, or several where there are warps enough without.
constexpr int stretch_for(const Stack& stack) {
  return stack.size() < 1 << 20 ? 32 : 128;
}

/// sum + a b for both numbers of a pair.
template <class Real>
constexpr Pair<Real> multiply_add(Complex<Real> a, Pair<Real> b, Pair<Real> sum) {
  return {multiply_add(a, b.first, sum.first), multiply_add(a, b.second, sum.second)};
}

template <class To, class From>
constexpr Pair<To> convert(Pair<From> pair) {
  return {convert<To>(pair.first), convert<To>(pair.second)};
}

} // namespace halograph::detail
