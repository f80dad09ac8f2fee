#include "codelets/launch/half.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace halograph::test {
namespace {

using detail::round_to_half;
using detail::widen_half;

TEST(Halves, EachFiniteOneHasTheValueThatIeeeGivesIt) {
  for (std::uint32_t bits = 0; bits < 0x7C00; ++bits) {
    const auto exponent = static_cast<int>(bits >> 10);
    const auto fraction = static_cast<float>(bits & 0x3FF);
    const float value =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    ASSERT_EQ(widen_half(bits), value);
    ASSERT_EQ(widen_half(bits | 0x8000), -value);
    ASSERT_EQ(round_to_half(-value), bits | 0x8000);
  }
}

TEST(Halves, RoundingIsToTheNearestAndOfTwoToTheEvenOne) {
  for (std::uint32_t bits = 0; bits < 0x7C00; ++bits) {
    const float next = bits + 1 < 0x7C00 ? widen_half(bits + 1) : 65536.0F;
    const float middle = (widen_half(bits) + next) / 2;
    ASSERT_EQ(round_to_half(std::nextafter(middle, 0.0F)), bits);
    ASSERT_EQ(round_to_half(middle), bits + bits % 2);
    ASSERT_EQ(round_to_half(std::nextafter(middle, next)), bits + 1);
  }
  EXPECT_EQ(widen_half(round_to_half(-1e30F)), -INFINITY);
  EXPECT_TRUE(std::isnan(widen_half(round_to_half(NAN))));
}

} // namespace
} // namespace halograph::test
