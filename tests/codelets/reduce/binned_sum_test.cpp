#include "codelets/reduce/binned_sum.hpp"

#include "codelets/reduce/exact_dot.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace halograph::test {
namespace {

using detail::BinnedSum;
using Doubles = std::numeric_limits<double>;

double binned(const std::vector<double>& terms) {
  BinnedSum sum{};
  for (const double term : terms) {
    sum.merge(BinnedSum::of(term));
  }
  return sum.rounded();
}

/// Merges two at random, until one is left.
double binned_in_any_tree(const std::vector<double>& terms, std::mt19937_64& random) {
  std::vector<BinnedSum> sums;
  std::ranges::transform(terms, std::back_inserter(sums), BinnedSum::of);
  while (sums.size() > 1) {
    std::swap(sums.back(), sums[random() % sums.size()]);
    sums[random() % (sums.size() - 1)].merge(sums.back());
    sums.pop_back();
  }
  return sums[0].rounded();
}

TEST(BinnedSums, OneTermIsKeptExactlyAtEveryExponent) {
  std::mt19937_64 random(1); // NOLINT(*-seed): fixed, so that a failure repeats
  for (std::uint64_t exponent = 0; exponent < 0x7FF; ++exponent) {
    for (const std::uint64_t mantissa :
         {std::uint64_t{1}, random() >> 12, (std::uint64_t{1} << 52) - 1}) {
      const auto term = std::bit_cast<double>(exponent << 52 | mantissa);
      ASSERT_EQ(binned({term}), term);
      ASSERT_EQ(binned({0, -term}), -term);
    }
  }
}

TEST(BinnedSums, AnyTreeGivesTheSameBitsWithinTheStatedError) {
  std::mt19937_64 random(2); // NOLINT(*-seed)
  std::uniform_real_distribution<double> unit(-1, 1);
  for (int trial = 0; trial < 300; ++trial) {
    const int lowest = static_cast<int>(random() % 1800) - 1074;
    std::vector<double> terms(1024);
    for (std::size_t i = 0; i < terms.size(); ++i) { // in every other trial, most cancel
      terms[i] =
          trial % 2 == 0 && i >= 600
              ? -terms[i - 600]
              : std::ldexp(unit(random), lowest + static_cast<int>(random() % (1 + trial % 200)));
    }
    detail::ExactSum exact{};
    double largest = 0;
    for (const double term : terms) {
      exact.add(term, detail::Solo{});
      largest = std::max(largest, std::abs(term));
    }
    exact.merge({});
    const double sum = binned(terms);
    ASSERT_EQ(binned_in_any_tree(terms, random), sum) << trial;
    ASSERT_NEAR(sum, exact.rounded(),
                1024 * 0x1p-80 * largest + 2 * Doubles::epsilon() * std::abs(sum))
        << trial;
  }
}

TEST(BinnedSums, LargeTermsCancelAndLeaveTheSmall) {
  EXPECT_EQ(binned({1e16, -1, -1e16}), -1);
  EXPECT_EQ(binned({Doubles::max(), Doubles::max(), -Doubles::max()}), Doubles::max());
}

TEST(BinnedSums, WhatIsNotFiniteActsAsInPlainSums) {
  const double inf = Doubles::infinity();
  EXPECT_EQ(binned({Doubles::max(), Doubles::max()}), inf);
  EXPECT_EQ(binned({-Doubles::max(), inf, 1, inf}), inf);
  EXPECT_EQ(binned({1, -inf}), -inf);
  EXPECT_TRUE(std::isnan(binned({inf, 1, -inf})));
  EXPECT_TRUE(std::isnan(binned({1, Doubles::quiet_NaN(), inf})));
}

} // namespace
} // namespace halograph::test
