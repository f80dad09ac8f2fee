// BLAS, and values into and out of vectors.

#include "support/fields.hpp"

namespace halograph::test {
namespace {

namespace fs = std::filesystem;

reference::Complex plain_dot(const Values& x, const Values& y) {
  std::complex<long double> sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    sum += std::complex<long double>(std::conj(x[i])) * std::complex<long double>(y[i]);
  }
  return reference::Complex(sum);
}

HALOGRAPH_SUITE_ON_TARGETS(Vectors);

TEST_P(Vectors, DotNormAndAxpyAgreeWithPlainLoops) {
  const Extents long_one{6, 10, 14, 6};
  for (const auto& [extents, grid] : {std::pair{long_one, Extents{1, 1, 1, ranks()}},
                                      {long_one, {3, 2, 2, 1}},
                                      {{2, 2, 2, 6}, {2, 2, 2, 6}}}) {
    const Lattice lattice(context(), extents, {.grid = grid});
    for (int i = 0; i < 6; ++i) {
      const VectorShape shape{10, static_cast<Precision>(i % 2), static_cast<Parity>(i / 2)};
      const Vector x = vector_of(lattice, shape, reference::random_field(1));
      const Vector y = vector_of(lattice, shape, reference::random_field(2));
      const Values xs = gathered(x);
      Values ys = gathered(y);
      const double size = plain_dot(xs, xs).real();
      EXPECT_LE(std::abs(dot(x, y) - plain_dot(xs, ys)), 1e-15 * size); // f32 too sums in f64
      EXPECT_NEAR(norm(x), std::sqrt(size), 1e-14 * std::sqrt(size));

      const reference::Complex a(0.3, -1.7);
      axpy(a, x, y);
      std::ranges::transform(xs, ys, ys.begin(), [&](auto u, auto v) { return a * u + v; });
      EXPECT_LE(reference::relative_error(gathered(y), ys), i % 2 == 0 ? 1e-15 : 2e-7);
    }
  }
}

TEST_P(Vectors, ADotHasTheSameBitsHoweverTheDomainsAreDealt) {
  if (ranks() == 1) {
    GTEST_SKIP() << "it takes two ranks";
  }
  const auto dot_in = [](const Context& context) {
    const Lattice lattice(context, {4, 2, 12, 6}, {.grid = Extents{2, 1, 3, 3}});
    return dot(vector_of(lattice, {.n = 6}, reference::random_field(1, 0.1)),
               vector_of(lattice, {.n = 6}, reference::random_field(2, 0.7)));
  };
  EXPECT_EQ(dot_in(context()), dot_in(Context(MPI_COMM_SELF, {.backend = context().backend()})));
}

TEST_P(Vectors, AScalarGoesFromADotToAnAxpyWithoutTheHost) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()}, {.grid = Extents{2, 1, 1, ranks()}});
  const Vector x = vector_of(lattice, {.n = 4}, reference::random_field(1));
  const Vector y = vector_of(lattice, {.n = 4}, reference::random_field(2));
  const Vector expected(lattice, {.n = 4});
  copy(expected, y);
  axpy(dot(x, y), x, expected);

  const Vector slot = Vector::slot(lattice, y.shape());
  const Buffer scalar(context(), sizeof(std::complex<double>));
  Program program(context());
  record_dot(program, scalar, x, slot);
  record_axpy(program, scalar, x, slot);
  program.submit({slot.bind(y)});
  EXPECT_LE(reference::relative_error(gathered(y), gathered(expected)), 1e-15);
}

TEST_P(Vectors, CopiesConvertAndMismatchesAreRefused) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()});
  const Vector wide = vector_of(lattice, {.n = 4}, [](std::int64_t) { return 0.1; });
  const Vector narrow(lattice, {4, Precision::f32});
  copy(narrow, wide);
  copy(wide, narrow);
  EXPECT_THAT(gathered(wide), testing::Each(reference::Complex(0.1F)));
  EXPECT_EQ(message_of([&] { return dot(narrow, wide); }), "y is f64, not f32");
  EXPECT_EQ(message_of([&] { axpy(1, wide.view(Parity::odd), wide); }),
            "x holds the odd sites, not all sites");
  EXPECT_THAT(message_of([&] { return Vector(lattice, {4, Precision::i16}); }), HasSubstr("i16"));
}

TEST_P(Vectors, BuffersHoldTheEvenSitesAndThenTheOdd) {
  const Lattice lattice(context(), {3, 1, 1, ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const Vector v =
      vector_of(lattice, {.n = 2}, [](std::int64_t i) { return static_cast<double>(i % 6); });
  Values stored(6);
  v.buffers().at(0).read(std::span(stored));
  EXPECT_EQ(stored,
            context().rank() % 2 == 0 ? (Values{0, 1, 4, 5, 2, 3}) : (Values{2, 3, 0, 1, 4, 5}));
}

TEST_P(Vectors, EverySourceGivesTheSameValues) {
  const Lattice lattice(context(), {3, 4, 5, 2 * ranks()}, {.grid = Extents{3, 2, 1, ranks()}});
  const auto field = reference::random_field(5);
  const Values local = part_of(field, lattice.extents(), lattice.local_box(), 6);
  const std::vector<std::complex<float>> narrow(local.begin(), local.end());
  const ScratchFolder folder(context());
  save_npy(vector_of(lattice, {6, Precision::f32}, field), folder.path() / "v.npy");
  for (const Source& source : {Source::random(5), Source::memory(local), Source::memory(narrow),
                               Source::npy(folder.path() / "v.npy")}) {
    const Vector v(lattice, {.n = 6});
    fill(v, source);
    EXPECT_TRUE(local_values(v) == local);
  }
  EXPECT_THAT(message_of([&] { fill(Vector(lattice, {.n = 4}), Source::memory(local)); }),
              HasSubstr("the array has"));
  EXPECT_THAT(
      message_of([&] { fill(Vector(lattice, {.n = 4}), Source::npy(folder.path() / "v.npy")); }),
      HasSubstr("v.npy: its shape is"));
}

TEST_P(Vectors, AFieldOfSeveralChunksGoesThroughAFileAndEachRankAsksOnlyForItsOwn) {
  const Lattice lattice(context(), {9, 10, 17, 3 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const Box local = lattice.local_box();
  const auto field = reference::random_field(5);
  int calls = 0;
  const Vector v(lattice, {.n = 256});
  fill(v, Source::function("spy", [&](const Box& box, std::span<reference::Complex> values) {
         ++calls;
         EXPECT_GE(box.origin[3], local.origin[3]);
         EXPECT_LE(box.origin[3] + box.extents[3], local.origin[3] + local.extents[3]);
         std::ranges::copy(part_of(field, lattice.extents(), box, 256), values.begin());
       }));
  EXPECT_GT(calls, 2);
  const ScratchFolder folder(context());
  save_npy(v, folder.path() / "v.npy");
  const Vector back(lattice, v.shape());
  fill(back, Source::npy(folder.path() / "v.npy"));
  EXPECT_TRUE(local_values(back) == part_of(field, lattice.extents(), local, 256));
}

TEST_P(Vectors, AFailedSaveLeavesTheEarlierFileAndNothingElse) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()});
  const ScratchFolder folder(context());
  const fs::path path = folder.path() / "v.npy";
  const Vector v = vector_of(lattice, {.n = 2}, reference::random_field(5));
  save_npy(v, path);
  check_writable(lattice, path);
  EXPECT_THAT(message_of([&] { save_npy(Vector::slot(lattice, v.shape()), path); }),
              HasSubstr("slot"));
  EXPECT_THAT(message_of([&] { save_npy(v, folder.path()); }), HasSubstr("not a regular file"));
  EXPECT_THAT(message_of([&] { save_npy(v, path / "below"); }),
              HasSubstr("v.npy/below: Not a directory"));
  const Vector back(lattice, v.shape());
  fill(back, Source::npy(path));
  EXPECT_TRUE(local_values(back) == local_values(v));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST_P(Vectors, ALargeHostArrayReachesAGpuWhole) {
  if (GetParam() == Target::cpu) {
    GTEST_SKIP() << "only a GPU has it uploaded, in pieces";
  }
  const Lattice lattice(context(), {16, 16, 16, 18 * ranks()},
                        {.grid = Extents{1, 1, 1, 2 * ranks()}});
  const Vector vector(lattice, {128});
  Values given(static_cast<std::size_t>(volume(lattice.local_box().extents)) * 128);
  for (std::size_t i = 0; i < given.size(); ++i) {
    given[i] = {static_cast<double>(i), 1};
  }
  fill(vector, Source::memory(given));
  EXPECT_TRUE(local_values(vector) == given);
}

TEST_P(Vectors, TheFreeMemoryFallsByWhatTheyTake) {
  const Lattice lattice(context(), {16, 16, 16, 16 * ranks()});
  const std::int64_t before = context().free_bytes();
  EXPECT_THAT(before, testing::AllOf(testing::Gt(1 << 28), testing::Lt(std::int64_t{1} << 46)));
  if (GetParam() != Target::cpu) { // a host's changes by itself
    const Vector vector(lattice, {256});
    EXPECT_LE(context().free_bytes(), before - (1 << 27) / ranks());
  }
}

} // namespace
} // namespace halograph::test
