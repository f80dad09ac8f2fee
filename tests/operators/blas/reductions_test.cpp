#include "codelets/reduce/exact_dot.hpp"
#include "graph/program/recorder.hpp"
#include "support/fields.hpp"

#include <cmath>

namespace halograph::test {
namespace {

using Block = std::span<const Vector>;

Values plain_dots(Block x, Block y) {
  std::vector<Values> ys;
  std::ranges::transform(y, std::back_inserter(ys), gathered);
  Values dots;
  for (const Vector& vector : x) {
    const Values xs = gathered(vector);
    for (const Values& each : ys) {
      dots.push_back(reference::dot(xs, each));
    }
  }
  return dots;
}

class Reductions : public OnTarget {
protected:
  static Lattice small() { return {context(), {2, 2, 2, 2 * ranks()}}; }

  static Lattice split() {
    return {context(), {6, 4, 2, 2 * ranks()}, {.grid = Extents{2, 1, 2, ranks()}}};
  }

  static void expect_block(const Lattice& lattice, const VectorShape& shape, int m, int n) {
    const auto x = random_vectors(lattice, shape, m, 1);
    const auto y = random_vectors(lattice, shape, n, 1000);
    const Values expected = plain_dots(x, y);
    for (const bool reproducible : {false, true}) {
      EXPECT_LE(
          reference::relative_error(block_dot(x, y, {.reproducible = reproducible}), expected),
          1e-13)
          << m << " x " << n << " in " << to_string(shape.precision) << ", " << reproducible;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, Reductions, every_target(), testing::PrintToStringParamName());

TEST_P(Reductions, BlocksOfAnySizeSumInF64) {
  int i = 0;
  for (const auto& [m, n] : {std::pair{1, 1}, {1, 2}, {9, 1}, {8, 8}, {7, 16}, {33, 18}}) {
    for (const Precision precision : {Precision::f64, Precision::f32}) {
      expect_block(i % 2 == 0 ? split() : small(), {6, precision, static_cast<Parity>(i % 3)}, m,
                   n);
    }
    ++i;
  }
}

TEST_P(Reductions, AWideBlockOnATinyLatticeAndOneAtALargeN) {
  expect_block(small(), {48, Precision::f32}, 8, 129);
  expect_block(small(), {192, Precision::f32}, 16, 17);
}

TEST_P(Reductions, VectorsLongerThanOnePassOfAllParts) {
  const Lattice lattice(context(), {10, 10, 6, 6});
  expect_block(lattice, {150, Precision::f32}, 1, 1);
  expect_block(lattice, {22, Precision::f64}, 2, 3);
}

TEST_P(Reductions, DomainsWithNoSiteOfTheParityAddNothing) {
  expect_block({context(), {2, 2, 2, 6}, {.grid = Extents{2, 2, 2, 6}}},
               {2, Precision::f32, Parity::odd}, 2, 2);
}

TEST_P(Reductions, HermitianBlocksAreExactlyHermitian) {
  for (const std::size_t size : {1, 3, 5, 7, 17, 33}) {
    const auto x = random_vectors(split(), {8, Precision::f32}, static_cast<int>(size), 1);
    const Values expected = plain_dots(x, x);
    for (const bool reproducible : {false, true}) {
      const Values gram = block_dot(x, x, {.hermitian = true, .reproducible = reproducible});
      EXPECT_LE(reference::relative_error(gram, expected), 1e-14) << size;
      for (std::size_t k = 0; k < size * size; ++k) {
        ASSERT_EQ(gram[k], std::conj(gram[k % size * size + k / size])) << size;
      }
    }
  }
}

TEST_P(Reductions, RealFormsDropTheImaginaryParts) {
  const auto v = random_vectors(split(), {.n = 6}, 3, 1);
  Values expected = plain_dots(v, v);
  std::ranges::transform(expected, expected.begin(), [](auto z) { return z.real(); });
  EXPECT_LE(reference::relative_error(block_dot(v, v, {.real = true}), expected), 1e-14);
  EXPECT_LE(
      reference::relative_error(block_dot(v, v, {.real = true, .reproducible = true}), expected),
      1e-14);
  EXPECT_NEAR(real_dot(v[0], v[1]), expected[1].real(), 1e-12);
}

TEST_P(Reductions, YIsCopiedOnTheWay) {
  const Lattice lattice = split();
  for (const auto& [m, n, hermitian, reproducible] : {std::tuple{1, 1, false, false},
                                                      {18, 19, false, false},
                                                      {17, 17, true, false},
                                                      {2, 3, false, true}}) {
    const auto x = random_vectors(lattice, {6, Precision::f32}, m, 1);
    const auto y = hermitian ? x : random_vectors(lattice, x[0].shape(), n, 100);
    const auto w = random_vectors(lattice, x[0].shape(), n, 200);
    const Values dots =
        block_dot(x, y, {.hermitian = hermitian, .reproducible = reproducible, .copy_y_to = w});
    EXPECT_LE(reference::relative_error(dots, plain_dots(x, y)), 1e-13);
    for (int j = 0; j < n; ++j) {
      EXPECT_EQ(gathered(w[j]), gathered(y[j])) << j << " of " << n;
    }
  }
}

TEST_P(Reductions, DomainScopeGivesEachDomainsOwn) {
  const Lattice lattice = split();
  const auto v = random_vectors(lattice, {.n = 4}, 2, 1);
  Values dots;
  std::vector<double> maxima;
  for (const Box& box : lattice.local_domains()) {
    const auto part = [&](int i) {
      return part_of(reference::random_field(1 + i), lattice.extents(), box, 4);
    };
    for (int k = 0; k < 4; ++k) {
      dots.push_back(reference::dot(part(k / 2), part(k % 2)));
    }
    maxima.push_back(0);
    for (const auto z : part(0)) {
      maxima.back() = std::max({maxima.back(), std::abs(z.real()), std::abs(z.imag())});
    }
  }
  for (const bool reproducible : {false, true}) {
    EXPECT_LE(reference::relative_error(
                  block_dot(v, v, {.scope = Scope::domain, .reproducible = reproducible}), dots),
              1e-14);
  }
  EXPECT_EQ(maximum(v[0], Scope::domain), maxima);
}

TEST_P(Reductions, TheMaximumIsExactAndKeepsANaN) {
  const Lattice lattice = split();
  const std::int64_t last = volume(lattice.extents()) * 4 - 1;
  const Vector x = vector_of(lattice, {.n = 4}, [&](std::int64_t i) {
    return i == last ? reference::Complex(1, -7.1) : 2.0;
  });
  EXPECT_EQ(maximum(x), 7.1);
  scale(HUGE_VAL, x);
  EXPECT_TRUE(std::isnan(maximum(x)) || std::isinf(maximum(x)));
  scale(std::nan(""), x);
  EXPECT_TRUE(std::isnan(maximum(x)));
  EXPECT_TRUE(std::isnan(norm(x)));
  EXPECT_TRUE(std::isnan(block_dot({&x, 1}, {&x, 1}, {.reproducible = true})[0].real()));
}

TEST_P(Reductions, ANormIsRightThoughItsSquareIsOutOfRange) {
  const Lattice lattice = split();
  const auto constant = [](double value) { return [=](std::int64_t /*i*/) { return value; }; };
  const std::array sizes{1e200, 1.0, 0.0, 1e-200};
  std::vector<reference::Field> fields;
  std::ranges::transform(sizes, std::back_inserter(fields), constant);
  const std::vector<double> found = norms(stack_of(lattice, {.n = 4}, fields));
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const double exact =
        2 * sizes.at(i) * std::sqrt(static_cast<double>(volume(lattice.extents())));
    EXPECT_NEAR(found[i], exact, 1e-14 * exact);
  }
}

TEST_P(Reductions, ReproducibleBitsAreTheSameForEveryDecomposition) {
  const auto dots_on = [](const Context& context, const Extents& grid, bool reproducible) {
    const Lattice lattice(context, {4, 3, 2, 6}, {.grid = grid});
    std::vector<Vector> v;
    for (std::uint32_t seed = 1; seed <= 3; ++seed) {
      v.push_back(vector_of(lattice, {.n = 6}, [=](std::int64_t i) {
        return reference::random_field(seed, 0.7)(i) * std::pow(1.3, static_cast<double>(i % 17));
      }));
    }
    return block_dot(v, v, {.reproducible = reproducible});
  };
  const Context alone(MPI_COMM_SELF, {.backend = context().backend()});
  const Values whole = dots_on(alone, {1, 1, 1, 1}, true);
  for (const Extents grid : {Extents{1, 1, 1, 6}, {2, 3, 1, 1}, {4, 3, 2, 2}}) {
    EXPECT_EQ(dots_on(context(), grid, true), whole);
  }
  EXPECT_NE(dots_on(alone, {4, 3, 2, 2}, false), dots_on(alone, {1, 1, 1, 1}, false))
      << "these data would not show a difference";
}

TEST_P(Reductions, ARecordedBlockHasAtMostOneAllReduceAndFeedsABlockAxpy) {
  const Lattice lattice = split();
  const auto x = random_vectors(lattice, {.n = 4}, 17, 1);
  const auto y = random_vectors(lattice, {.n = 4}, 18, 100);
  const auto expected = random_vectors(lattice, {.n = 4}, 18, 100);
  block_axpy(plain_dots(x, y), x, expected);
  const Buffer dots(context(), x.size() * y.size() * sizeof(reference::Complex));
  Program program(context());
  record_block_dot(program, dots, x, y);
  record_block_axpy(program, dots, x, y);
  program.submit();
  EXPECT_LE(reference::relative_error(gathered(y.back()), gathered(expected.back())), 1e-14);
  EXPECT_EQ(std::ranges::count_if(detail::recorder_of(program).dag().nodes(),
                                  [](const auto& node) {
                                    const auto* codelet = std::get_if<Codelet>(&node.work);
                                    return codelet != nullptr
                                               ? codelet->name == "send"
                                               : std::holds_alternative<detail::Gather>(node.work);
                                  }),
            ranks() > 1 ? 1 : 0);
}

TEST_P(Reductions, MisuseIsRefused) {
  const auto v = random_vectors(small(), {.n = 4}, 2, 1);
  const Block one(v.data(), 1);
  const Vector narrow(v[0].lattice(), {4, Precision::f32});
  const auto refusal = [&](Block x, Block y, const DotOptions& options) {
    return message_of([&] { return block_dot(x, y, options); });
  };
  EXPECT_THAT(refusal({}, v, {}), HasSubstr("at least one"));
  EXPECT_THAT(refusal(v, {&narrow, 1}, {}), HasSubstr("y is f32"));
  EXPECT_THAT(refusal(v, one, {.hermitian = true}), HasSubstr("square"));
  EXPECT_THAT(refusal(v, v, {.copy_y_to = one}), HasSubstr("copy_y_to has 1"));
  EXPECT_THAT(refusal(v, one, {.copy_y_to = one}), HasSubstr("shares"));
  const std::vector<Vector> many(4097, v[0]);
  EXPECT_THAT(refusal(many, many, {}), HasSubstr("too large"));
  Program program(context());
  EXPECT_THAT(message_of([&] { record_block_dot(program, Buffer(context(), 16), v, v); }),
              HasSubstr("must hold 4"));
}

TEST(ExactSum, LosesNothingOverTheWholeRangeOfADouble) {
  const auto sum_of = [](std::initializer_list<double> terms) {
    detail::ExactSum raw{};
    for (const double term : terms) {
      raw.add(term, detail::Solo{});
    }
    detail::ExactSum merged{};
    merged.merge(raw);
    return merged.rounded();
  };
  constexpr double most = std::numeric_limits<double>::max();
  constexpr double least = std::numeric_limits<double>::denorm_min();
  EXPECT_EQ(sum_of({most, most, least, -most, -most}), least);
  EXPECT_EQ(sum_of({1e300, -0.1, -1e300}), -0.1);
  EXPECT_EQ(sum_of({most, most}), HUGE_VAL);
  EXPECT_EQ(sum_of({1, -1}), 0);
  for (int exponent = -1074; exponent < 1024; exponent += 7) {
    const double value = std::ldexp(-1.2345678901234567, exponent);
    ASSERT_EQ(sum_of({value}), value);
  }
  EXPECT_TRUE(std::isnan(sum_of({1, HUGE_VAL})));
}

} // namespace
} // namespace halograph::test
