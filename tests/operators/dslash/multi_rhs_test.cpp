// Vectors with several sources.

#include "support/fields.hpp"

#include <cmath>

namespace halograph::test {
namespace {

using reference::relative_error;

class Sources : public OnTarget {
protected:
  /// Its domains have different numbers of even and odd sites.
  static Lattice odd() {
    return {context(), {3, 5, 6, ranks()}, {.grid = Extents{1, 1, 2, ranks()}}};
  }

  /// The worst source's error.
  static double error_of(const Twins& m, int count, const ApplyOptions& options = {},
                         Parity parity = Parity::both) {
    const Lattice& lattice = m.ours.lattice();
    const auto a = uneven_fields(count, 10);
    const auto b = uneven_fields(count, 100);
    const Vector out = stack_of(lattice, {m.plain.n, m.ours.shape().precision, parity},
                                std::vector(a.size(), reference::random_field(9, 1e6)));
    m.ours.apply(out, stack_of(lattice, m.ours.shape(), a), stack_of(lattice, m.ours.shape(), b),
                 options);
    double worst = 0;
    for (int i = 0; i < count; ++i) {
      worst = std::max(worst, relative_error(gathered(source_in(out, i)),
                                             reference::apply(m.plain, a[i], b[i],
                                                              flags_of(lattice, options, parity))));
    }
    return worst;
  }
};

INSTANTIATE_TEST_SUITE_P(, Sources, every_target(), testing::PrintToStringParamName());

TEST_P(Sources, EachAgreesWithTheReferenceInEveryPrecisionAndForm) {
  int i = 0;
  for (CoarseOptions options : offered_precisions(6)) {
    options.form = forms[i % 3];
    options.kappa = -0.9;
    options.twisted_mass = 0.4;
    const Lattice lattice(context(), {2, 2, 6, 2 * ranks()},
                          {.grid = Extents{1, 1, 1 + i % 2, ranks()}, .self_halo = i % 4 == 2});
    for (const Twins& m :
         {shifted_twins(lattice, options, 0.3), symmetric_twins(lattice, options, 0.3)}) {
      for (int k = 0; k < 3; ++k, ++i) {
        const ApplyOptions how{.terms = static_cast<Terms>(i / 4 % 3), .dagger = i % 2 == 1};
        EXPECT_LE(error_of(m, std::array{1, 3, 17}[k], how, static_cast<Parity>(i / 5 % 3)),
                  tolerance_of(options))
            << "case " << i;
      }
    }
    ++i;
  }
}

TEST_P(Sources, EverySizeKeepsThePrecisionOfItsLinks) {
  EXPECT_LE(error_of(symmetric_twins(odd(), {.n = 2}), 33), 1e-14);
  const Lattice lattice(context(), {1, 1, 1, 3 * ranks()});
  for (const int n : {12, 18, 48, 56, 192, 256}) {
    for (const Precision precision : {Precision::f64, Precision::f32}) {
      const CoarseOptions options{.n = n, .precision = precision};
      EXPECT_LE(error_of(random_twins(lattice, options), n > 64 ? 3 : 9, {.dagger = n % 8 == 0}),
                tolerance_of(options))
          << n;
    }
  }
}

TEST_P(Sources, ShareTheirMessagesAndKernels) {
  const Context by_mpi = context_with({.tuning = {.force = Policy::basic}});
  const Lattice lattice(by_mpi, {2, 2, 2, 2 * ranks()}, {.self_halo = true});
  const CoarseOperator m(lattice, {.n = 4, .form = Form::split, .symmetry = Symmetry::refuse});
  const auto nodes_for = [&](int sources) {
    const Vector in(lattice, {.n = 4, .sources = sources});
    const Buffer sums(by_mpi, sources * sizeof(reference::Complex));
    Program program(by_mpi);
    m.record(program, Vector(lattice, in.shape()), in);
    record_dot(program, sums, in, in);
    return std::ranges::count(program.to_dot(), '\n');
  };
  EXPECT_EQ(nodes_for(17), nodes_for(1));
}

TEST_P(Sources, TheSchurAndNormalOperatorsTakeAnyNumber) {
  const Lattice lattice(context(), {2, 2, 6, 2 * ranks()}, {.grid = Extents{1, 1, 2, ranks()}});
  const Twins m = symmetric_twins(lattice, {.n = 4});
  for (const bool symmetric : {true, false}) {
    const NormalOperator normal(SchurOperator(m.ours, {.symmetric = symmetric}));
    for (const int count : {3, 1}) {
      const auto fields = uneven_fields(count, 10);
      const Vector in = stack_of(lattice, normal.shape(), fields);
      const Vector out(lattice, in.shape());
      Program program(context());
      normal.record(program, out, in);
      program.submit();
      for (int i = 0; i < count; ++i) {
        const auto middle =
            reference::field_of(reference::schur(m.plain, fields[i], {0, symmetric}));
        EXPECT_LE(relative_error(gathered(source_in(out, i)),
                                 reference::schur(m.plain, middle, {0, symmetric, true})),
                  1e-14);
      }
    }
  }
}

TEST_P(Sources, ReductionsGiveEachItsOwn) {
  constexpr int count = 3;
  const Lattice lattice = odd();
  std::vector<Vector> v;
  while (v.size() < 18) {
    v.push_back(stack_of(lattice, {.n = 6, .precision = Precision::f32},
                         uneven_fields(count, 10 * static_cast<std::uint32_t>(v.size()))));
  }
  const auto y = std::span(v).first(2);
  for (int i = 0; i < count; ++i) {
    std::vector<Vector> alone;
    std::ranges::transform(v, std::back_inserter(alone),
                           [&](const Vector& x) { return source_in(x, i); });
    for (int k = 0; k < 4; ++k) {
      const DotOptions options{.scope = static_cast<Scope>(k % 2), .reproducible = k >= 2};
      const Values all = block_dot(v, y, options);
      Values mine;
      for (std::size_t place = 0; place < all.size(); ++place) {
        if (place / (v.size() * y.size()) % count == static_cast<std::size_t>(i)) {
          mine.push_back(all[place]);
        }
      }
      EXPECT_LE(relative_error(mine, block_dot(alone, std::span(alone).first(2), options)),
                options.reproducible ? 0 : 1e-14)
          << "source " << i << ", options " << k;
    }
    EXPECT_LE(relative_error({dots(v[0], v[1])[i]}, {dot(alone[0], alone[1])}), 1e-14);
    EXPECT_DOUBLE_EQ(norms(v[0])[i], norm(alone[0]));
    EXPECT_EQ(maximum(v[0], Scope::global)[i], maximum(alone[0]));
    EXPECT_EQ(maximum(v[0], Scope::domain)[count + i], maximum(alone[0], Scope::domain)[1]);
  }
}

TEST_P(Sources, CoefficientsAreForAllOrForEach) {
  constexpr int count = 3;
  const Lattice lattice = odd();
  const std::array x{stack_of(lattice, {.n = 4}, uneven_fields(count, 10)),
                     stack_of(lattice, {.n = 4}, uneven_fields(count, 20))};
  const Vector y = stack_of(lattice, {.n = 4}, uneven_fields(count, 30));
  const Vector start(lattice, y.shape());
  copy(start, y);
  const Values each{2, 3, {0, 1}, -1, 0.5, 7};
  const Buffer on_device(context(), count * sizeof(reference::Complex));
  on_device.write(std::span(each).first(count));
  axpby(on_device, x[0], -2, y);
  block_axpy(each, x, {&y, 1});
  block_axpy(std::span(each).first(2), x, {&y, 1});
  for (std::size_t i = 0; i < count; ++i) {
    const auto one = [&](const Vector& stack) { return source_in(stack, static_cast<int>(i)); };
    const Vector expected = one(start);
    axpby(each[i] + each[2 * i] + each[0], one(x[0]), -2, expected);
    axpy(each[2 * i + 1] + each[1], one(x[1]), expected);
    EXPECT_LE(relative_error(gathered(one(y)), gathered(expected)), 1e-15);
  }
}

TEST_P(Sources, GoInAndOutOneAfterAnother) {
  const Lattice lattice = odd();
  const auto fields = uneven_fields(4, 10);
  const Vector stack = stack_of(lattice, {.n = 2}, fields);
  const ScratchFolder folder(context());
  save_npy(stack, folder.path() / "stack.npy");
  const VectorFile file = open_vectors(folder.path() / "stack.npy");
  EXPECT_TRUE(file.stacked);
  const Vector again(lattice, stack.shape());
  fill(again, file.vectors);
  copy_source(again, 1, again, 3);
  Values expected;
  for (const int i : {0, 3, 2, 3}) {
    const Values part = part_of(fields[i], lattice.extents(), lattice.local_box(), 2);
    expected.insert(expected.end(), part.begin(), part.end());
  }
  EXPECT_TRUE(local_values(again) == expected);
}

TEST_P(Sources, MisuseIsNamedAndChangesNothing) {
  const Lattice lattice = odd();
  const CoarseOperator m(lattice, {.n = 2});
  const Vector three = stack_of(lattice, m.shape(), uneven_fields(3, 10));
  const Vector one(lattice, m.shape());
  const Values before = local_values(three);
  EXPECT_EQ(message_of([&] { m.apply(three, one); }), "in has sources = 1, not 3");
  EXPECT_EQ(message_of([&] { copy(three, one); }), "x has sources = 1, not 3");
  EXPECT_THAT(message_of([&] { return norm(three); }), HasSubstr("use norms"));
  EXPECT_THAT(message_of([&] { return dot(three, three); }), HasSubstr("use dots"));
  EXPECT_THAT(message_of([&] { copy_source(three, 3, one, 0); }), HasSubstr("to_source is 3"));
  EXPECT_THAT(message_of([&] { scale(Buffer(context(), 32), three); }), HasSubstr("must hold 3"));
  EXPECT_THAT(message_of([&] { fill(three, Source::random(1)); }), HasSubstr("is given 1"));
  const Source bad = source_of([](std::int64_t) { return HUGE_VAL; }, lattice.extents());
  EXPECT_THAT(
      message_of([&] { fill(three, std::array{Source::random(1), Source::random(2), bad}); }),
      HasSubstr("not finite"));
  EXPECT_TRUE(local_values(three) == before);
  for (const int sources : {0, 4097}) {
    EXPECT_THAT(message_of([&] { return Vector(lattice, {.n = 2, .sources = sources}); }),
                HasSubstr("from 1 to 4096"));
  }
}

} // namespace
} // namespace halograph::test
