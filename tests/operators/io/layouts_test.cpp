// QUDA's native order with the caller's strides, column-major matrices, and forward links alone.

#include "support/arrays.hpp"

namespace halograph::test {
namespace {

using reference::random_field;

constexpr double gap_value = 0.75;

/// Spreads an array in MILC or space-spin-colour order, which has `entries` numbers at each of
/// `run` places of a parity.
Values in_native_order(const Values& values, std::int64_t entries, std::int64_t run,
                       const ArrayFormat& format) {
  const std::int64_t stride = format.stride > 0 ? format.stride : run;
  const std::int64_t offset = format.parity_offset > 0 ? format.parity_offset : entries * stride;
  Values spread(static_cast<std::size_t>(offset + entries * stride), gap_value);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const std::int64_t place = i / entries;
    spread[place / run * offset + i % entries * stride + place % run] = values[i];
  }
  return spread;
}

class Layouts : public OnTarget {
protected:
  static constexpr int n = 6;
  static constexpr std::int64_t half = 48; ///< of a rank's sites

  static Lattice lattice() {
    return {context(),
            {2, 4, 2, 6 * ranks()},
            {.grid = Extents{1, 1, 2, 2 * ranks()}, .rank_grid = RankGrid{{1, 1, 1, ranks()}}}};
  }

  /// `field` has `matrices` a site.
  static Bytes bytes_of(const reference::Field& field, int matrices, const ArrayFormat& format) {
    const int held = format.forward_only ? 4 : matrices;
    const auto stored = [&](std::int64_t i) {
      const std::int64_t matrix = i / (n * n);
      const std::int64_t entry = format.column_major ? i % n * n + i / n % n : i % (n * n);
      return field((matrix / held * matrices + matrices - held + matrix % held) * n * n + entry);
    };
    const bool is_native = format.order == Order::native;
    const Values values =
        in_order(is_native ? Order::milc : format.order, stored, lattice(), held, n * n);
    return encoded(is_native ? in_native_order(values, held * n * n, half, format) : values,
                   format.precision, format.largest);
  }
};

INSTANTIATE_TEST_SUITE_P(, Layouts, every_target(), testing::PrintToStringParamName());

TEST_P(Layouts, LinksGoInAndOutAndGapsStay) {
  const Twins given = symmetric_twins(lattice(), {.n = n});
  for (const ArrayFormat& format : std::vector<ArrayFormat>{
           {.order = Order::native},
           {.order = Order::native, .stride = half + 5, .parity_offset = 20011},
           {.order = Order::native, .stride = 2 * half, .parity_offset = half},
           {.order = Order::native, .stride = half + 1, .column_major = true, .forward_only = true},
           {.order = Order::milc, .column_major = true},
           {.order = Order::qdp, .forward_only = true},
           {.column_major = true, .forward_only = true}}) {
    ArrayFormat of_clover = format;
    of_clover.forward_only = false;
    const int held = format.forward_only ? 4 : 8;
    const Bytes links = bytes_of(given.plain.links, 8, format);
    for (const bool on_gpu : places_for(context())) {
      SCOPED_TRACE(testing::Message() << to_string(format.order) << ", stride " << format.stride
                                      << ", on_gpu " << on_gpu);
      Twins m{CoarseOperator(lattice(), {.n = n, .symmetry = Symmetry::require}), given.plain};
      MatrixArray y(context(), links, format.order, held, on_gpu);
      MatrixArray x(context(), bytes_of(given.plain.clover, 1, of_clover), format.order, 1, on_gpu);
      m.ours.set_links(Source::array(y.pointer(), format), Source::array(x.pointer(), of_clover));
      EXPECT_LE(application_error(m), 1e-14);

      const auto blank = [](std::int64_t) { return gap_value; };
      MatrixArray back(context(), bytes_of(blank, 8, format), format.order, held, on_gpu);
      m.ours.export_links(back.pointer(), format);
      EXPECT_TRUE(back.bytes() == links);
    }
  }
}

TEST_P(Layouts, FixedPointNativeLinksNeedNoSymmetry) {
  const ArrayFormat format{Order::native, Precision::i16, 1, half + 2};
  Twins m = random_twins(lattice(), {.n = n});
  m.plain.links = [](std::int64_t i) {
    return decoded(encoded({random_field(7)(i)}, Precision::i16, 1), Precision::i16, 1)[0];
  };
  for (const bool on_gpu : places_for(context())) {
    const OwnMemory y(context(), bytes_of(m.plain.links, 8, format), on_gpu);
    m.ours.set_links(Source::array(y.data(), format), Source::random(clover_seed));
    EXPECT_LE(application_error(m), 1e-14);
  }
}

TEST_P(Layouts, NativeVectorsGoInAndOutWithTheirSourcesInOneStride) {
  const std::array fields{random_field(1), random_field(2)};
  const ArrayFormat format{Order::native, Precision::f32, 0, 2 * half + 3, 1000};
  for (const Parity parity : {Parity::both, Parity::odd}) {
    const VectorShape shape{.n = n, .parity = parity, .sources = 2};
    const Values plain = in_order(Order::space_spin_colour, fields, lattice(), shape);
    const Values native = in_native_order(plain, n, 2 * half, format);
    for (const bool on_gpu : places_for(context())) {
      const Vector vector(lattice(), shape);
      import_vector(vector, OwnMemory(context(), encoded(native, format.precision), on_gpu).data(),
                    format);
      EXPECT_EQ(local_values(vector), local_values(stack_of(lattice(), shape, fields)));
      const OwnMemory back(context(), encoded(Values(native.size(), gap_value), format.precision),
                           on_gpu);
      export_vector(vector, back.data(), format);
      EXPECT_EQ(decoded(back.bytes(), format.precision), native);
    }
  }
}

TEST_P(Layouts, ThoseThatDoNotFitAreRefused) {
  const Vector vector(lattice(), {.n = n});
  Values room(1 << 15);
  const auto refusal = [&](const ArrayFormat& format) {
    return message_of([&] { import_vector(vector, room.data(), format); });
  };
  EXPECT_EQ(refusal({.order = Order::native, .stride = half - 1}),
            "data: stride is 47, but must be at least the 48 sites of a parity");
  EXPECT_EQ(refusal({.order = Order::native, .parity_offset = 100}),
            "data: parity_offset is 100, but the even sites span 288 numbers");
  EXPECT_THAT(refusal({.order = Order::native, .stride = INT64_MAX}), HasSubstr("too large"));
  EXPECT_THAT(refusal({.stride = half}), HasSubstr("are for the order native"));
  EXPECT_THAT(refusal({.column_major = true}), HasSubstr("is for matrices"));
  CoarseOperator m(vector.lattice(), {.n = n});
  const Source forward = Source::array(room.data(), {.forward_only = true});
  EXPECT_EQ(message_of([&] { m.set_links(forward, forward); }),
            "clover: forward_only is for a coarse operator's links");
}

} // namespace
} // namespace halograph::test
