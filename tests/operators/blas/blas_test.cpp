#include "support/fields.hpp"

#include <cmath>

namespace halograph::test {
namespace {

using reference::Complex;

Values combination(Complex a, const Values& x, Complex b, Values y) {
  std::ranges::transform(x, y, y.begin(), [&](Complex u, Complex v) { return a * u + b * v; });
  return y;
}

class Blas : public OnTarget {
protected:
  static Lattice lattice() {
    return {context(), {6, 2, 2, 2 * ranks()}, {.grid = Extents{2, 1, 1, ranks()}}};
  }

  static Buffer on_device(const Values& values) {
    Buffer buffer(context(), std::span(values).size_bytes());
    buffer.write(std::span(values));
    return buffer;
  }
};

INSTANTIATE_TEST_SUITE_P(, Blas, every_target(), testing::PrintToStringParamName());

TEST_P(Blas, TheChiralSignNegatesTheSecondHalfOfEachSite) {
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    const Vector x = vector_of(lattice(), {6, precision}, reference::random_field(1));
    const Vector y(x.lattice(), x.shape());
    Values expected = local_values(x);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      expected[i] *= i % 6 < 3 ? 1 : -1;
    }
    chiral_sign(y, x);
    EXPECT_EQ(local_values(y), expected);
    chiral_sign(y, y);
    EXPECT_EQ(local_values(y), local_values(x));
  }
  const Vector colours(lattice(), {3});
  EXPECT_THAT(message_of([&] { chiral_sign(colours, colours); }), HasSubstr("no chiralities"));
}

TEST_P(Blas, EachCombinationAgreesWithPlainLoopsInEveryPairOfPrecisions) {
  const Lattice split = lattice();
  const Complex a(0.5, -1.25);
  const Complex b(-2, 0.75);
  for (int i = 0; i < 12; ++i) {
    const auto parity = static_cast<Parity>(i / 4);
    const Vector x = random_vectors(split, {10, static_cast<Precision>(i % 2), parity}, 1, 1)[0];
    const Vector y =
        random_vectors(split, {10, static_cast<Precision>(i / 2 % 2), parity}, 1, 2)[0];
    const Values xs = gathered(x);
    const auto expect = [&](Complex of_x, Complex of_y, const auto& operation) {
      const Values expected = combination(of_x, xs, of_y, gathered(y));
      operation();
      EXPECT_LE(reference::relative_error(gathered(y), expected), i / 2 % 2 == 0 ? 1e-15 : 2e-7)
          << "case " << i << ": " << of_x << " x + " << of_y << " y";
    };
    expect(0.3, 1, [&] { axpy(0.3, x, y); });
    expect(a, 1, [&] { axpy(a, x, y); });
    expect(-a, 1, [&] { axpy({on_device({a}), -1}, x, y); });
    expect(a, b, [&] { axpby(a, x, on_device({b}), y); });
    expect(0, b, [&] { scale(b, y); });
    expect(0, 1.0 + a, [&] { axpy(a, y, y); });
    expect(1, 0, [&] { copy(y, x); });
    expect(0, 0, [&] { zero(y); });
  }
}

TEST_P(Blas, ACoefficientOnTheDeviceIsReadInEachRun) {
  const auto v = random_vectors(lattice(), {.n = 4}, 2, 1);
  const Buffer a = on_device({0});
  Program program(context());
  record_zero(program, v[1]);
  record_axpy(program, a, v[0], v[1]);
  record_scale(program, {a, 2}, v[1]);
  for (const Complex value : {Complex(2, 0), Complex(0, 4)}) {
    a.write(std::span(&value, 1));
    program.launch();
    EXPECT_EQ(gathered(v[1]), combination(2.0 * value * value, gathered(v[0]), 0, gathered(v[0])));
  }
}

TEST_P(Blas, WhatHasACoefficientOfZeroMayBeNaN) {
  const auto v = random_vectors(lattice(), {.n = 4}, 2, 1);
  const Values before = gathered(v[1]);
  scale(std::nan(""), v[0]);
  axpy(0, v[0], v[1]);
  EXPECT_EQ(gathered(v[1]), before);
  copy(v[0], v[1]);
  EXPECT_EQ(gathered(v[0]), before);
}

TEST_P(Blas, BlockAxpyOfAnySize) {
  const Lattice split = lattice();
  for (const auto& [m, n] : {std::pair{1, 1}, {3, 8}, {16, 9}, {35, 17}}) {
    const auto x = random_vectors(split, {4, Precision::f32}, m, 1);
    const auto y = random_vectors(split, {.n = 4}, n, 100);
    const Values a = reference::values_of(reference::random_field(9), m * n);
    std::vector<Values> expected;
    std::ranges::transform(y, std::back_inserter(expected), gathered);
    for (int i = 0; i < m; ++i) {
      const Values xs = gathered(x[i]);
      for (int j = 0; j < n; ++j) {
        expected[j] = combination(3.0 * a[i * n + j], xs, 1, expected[j]);
      }
    }
    block_axpy(a, x, y);
    Program program(context());
    record_block_axpy(program, on_device(a), x, y, 2);
    program.launch();
    for (int j = 0; j < n; ++j) {
      EXPECT_LE(reference::relative_error(gathered(y[j]), expected[j]), 2e-15) << m << " x " << n;
    }
  }
}

TEST_P(Blas, MisuseIsRefusedAndChangesNothing) {
  const auto v = random_vectors(lattice(), {.n = 4}, 2, 1);
  const Values before = gathered(v[0]);
  const Values a(4, 1);
  const Vector other(v[0].lattice(), {.n = 6});
  EXPECT_THAT(message_of([&] { block_axpy(a, v, v); }), HasSubstr("y[0] shares"));
  EXPECT_THAT(message_of([&] { block_axpy(a, v, {&other, 1}); }), HasSubstr("2 x 1"));
  EXPECT_THAT(message_of([&] { block_axpy(a, std::array{other, other}, v); }),
              HasSubstr("x has n"));
  EXPECT_THAT(message_of([&] { scale(on_device(a), v[0]); }), HasSubstr("must hold 1"));
  EXPECT_THAT(message_of([&] { scale(on_device(a).slice(8, 16), v[0]); }), HasSubstr("multiple"));
  EXPECT_EQ(gathered(v[0]), before);
}

} // namespace
} // namespace halograph::test
