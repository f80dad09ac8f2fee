#pragma once

// One domain's part of some vectors, as codelets take it and as kernels do.

#include "fields/formats.hpp"

#include <halograph/graph/codelet.hpp>

#include <climits>
#include <span>

namespace halograph::detail {

/// `count` arrays of complex numbers, one after another in a buffer.
struct Arrays {
  Buffer buffer;
  Precision precision = Precision::f64;
  int count = 1;
};

/// The `Pair`s in each array.
inline std::int64_t pairs_of(const Arrays& arrays) {
  return static_cast<std::int64_t>(arrays.buffer.size()) / complex_bytes(arrays.precision) / 2 /
         arrays.count;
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

/// An array cut into stretches, an item each.
struct Stretches {
  std::int64_t length;
  int stretch;

  [[nodiscard]] constexpr int count() const {
    return static_cast<int>(divide_up<std::int64_t>(length, stretch));
  }

  /// Shares the indices of stretch `item` among a team.
  template <class Team, class Function>
  constexpr void for_each(int item, Team team, Function function) const {
    const std::int64_t begin = std::int64_t{item} * stretch;
    const std::int64_t left = length - begin;
    team.for_each(static_cast<int>(left < stretch ? left : stretch),
                  [&](int i) { function(begin + i); });
  }
};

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
