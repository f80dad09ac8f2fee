// Fields in and out of the caller's arrays.

#include "support/arrays.hpp"

#include <limits>

namespace halograph::test {
namespace {

using reference::random_field;
using reference::relative_error;

constexpr std::array precisions{Precision::f64, Precision::f32, Precision::i16, Precision::i8};
constexpr std::byte junk{0x5A};

/// Its domains have odd extents and odd origins, where the rank's part has neither.
Lattice awkward(const Context& context) {
  return {context,
          {2, 4, 2, 6 * context.size()},
          {.grid = Extents{1, 1, 2, 2 * context.size()},
           .rank_grid = RankGrid{{1, 1, 1, context.size()}}}};
}

/// What an array of that precision makes of a field.
reference::Field rounded(const reference::Field& field, const ArrayFormat& format) {
  return [=](std::int64_t i) {
    return decoded(encoded({field(i)}, format.precision, format.largest), format.precision,
                   format.largest)[0];
  };
}

MatrixArray matrices_of(const reference::Field& field, const Lattice& lattice, int matrices, int n,
                        const ArrayFormat& format, bool on_gpu) {
  const Values values = in_order(format.order, field, lattice, matrices, n * n);
  return {lattice.context(), encoded(values, format.precision, format.largest), format.order,
          matrices, on_gpu};
}

/// Calls `test` with each format of those orders, in each place.
void for_each_array(const Context& context, const std::vector<Order>& orders,
                    const std::function<void(const ArrayFormat&, bool on_gpu)>& test) {
  for (const Order order : orders) {
    for (const Precision precision : precisions) {
      for (const bool on_gpu : places_for(context)) {
        SCOPED_TRACE(testing::Message()
                     << to_string(order) << ' ' << to_string(precision) << " on_gpu " << on_gpu);
        test({order, precision, 1.2345}, on_gpu);
      }
    }
  }
}

const std::vector matrix_orders{Order::lexicographic, Order::milc, Order::qdp};
const std::vector vector_orders{Order::lexicographic, Order::space_spin_colour};

HALOGRAPH_SUITE_ON_TARGETS(Arrays);

TEST_P(Arrays, LinksComeInFromEveryFormat) {
  const Lattice lattice = awkward(context());
  Twins m = random_twins(lattice, {.n = 4, .kappa = 0.3});
  std::uint32_t seed = 10;
  for_each_array(context(), matrix_orders, [&](const ArrayFormat& format, bool on_gpu) {
    const ArrayFormat other{format.order, format.precision, 7};
    m.plain.links = rounded(random_field(++seed), format);
    m.plain.clover = rounded(random_field(++seed, 5), other);
    m.ours.set_links(
        Source::array(matrices_of(m.plain.links, lattice, 8, 4, format, on_gpu).pointer(), format),
        Source::array(matrices_of(m.plain.clover, lattice, 1, 4, other, on_gpu).pointer(), other));
    EXPECT_LE(application_error(m), 1e-14);
  });
}

TEST_P(Arrays, LinksGoOutToEveryFormatWhetherSymmetricOrNot) {
  const Lattice lattice = awkward(context());
  const CoarseOptions options{.n = 6, .twisted_mass = 0.5};
  for (const Twins& m :
       {shifted_twins(lattice, options, 1), symmetric_twins(lattice, options, 1)}) {
    for_each_array(context(), matrix_orders, [&](const ArrayFormat& format, bool on_gpu) {
      const Bytes links = matrices_of(m.plain.links, lattice, 8, 6, format, false).bytes();
      MatrixArray y(context(), Bytes(links.size(), junk), format.order, 8, on_gpu);
      EXPECT_EQ(m.ours.export_links(y.pointer(), format), format.largest);
      EXPECT_TRUE(y.bytes() == links);

      const Bytes clover = matrices_of(m.plain.clover, lattice, 1, 6, format, false).bytes();
      MatrixArray x(context(), Bytes(clover.size(), junk), format.order, 1, on_gpu);
      m.ours.export_clover(x.pointer(), format);
      EXPECT_TRUE(x.bytes() == clover);
    });
  }
}

TEST_P(Arrays, FixedPointLinksAtFullScaleComeBackBitForBit) {
  const Lattice lattice = awkward(context());
  for (const Precision precision : {Precision::i16, Precision::i8}) {
    const ArrayFormat format{Order::milc, precision, 3};
    const auto field = [](std::int64_t i) { return i == 5 ? -3.0 : random_field(1)(i); };
    MatrixArray given = matrices_of(field, lattice, 8, 4, format, places_for(context()).back());
    CoarseOperator m(lattice, {.n = 4, .precision = Precision::f32, .links = precision});
    m.set_links(Source::array(given.pointer(), format), Source::random(2));
    Bytes back(given.bytes().size());
    EXPECT_DOUBLE_EQ(m.export_links(back.data(), {Order::milc, precision}), 3); // on every rank
    EXPECT_TRUE(back == given.bytes());
  }
}

TEST_P(Arrays, SymmetryAndBadValuesAreFoundWhereverTheArrayIs) {
  const Lattice lattice = awkward(context());
  const ArrayFormat format{Order::qdp, Precision::f32};
  const auto links = reference::symmetric_links(random_field(1), 4);
  const std::int64_t last = volume(lattice.extents()) - 1;
  const std::string site = " the site x,y,z,t = 1,3,1," + std::to_string(6 * ranks() - 1);
  CoarseOperator m(lattice, {.n = 4, .precision = Precision::f32, .symmetry = Symmetry::require});
  for (const bool on_gpu : places_for(context())) {
    const auto set = [&](double change) {
      const auto changed = [&](std::int64_t i) {
        return links(i) + (i == (last * 8 + 6) * 16 + 3 ? change : 0);
      };
      m.set_links(
          Source::array(matrices_of(changed, lattice, 8, 4, format, on_gpu).pointer(), format),
          Source::random_symmetric(2));
    };
    set(0);
    EXPECT_EQ(message_of([&] { set(1e-3); }),
              "links: the operator is not symmetric: Y[2] is not G Y[6] G at" + site);
    EXPECT_EQ(message_of([&] { set(std::numeric_limits<double>::infinity()); }),
              "links: a value at" + site + " is not finite");
  }
}

TEST_P(Arrays, LinksOfManyChunksGoInAndOut) {
  const Lattice lattice(context(), {4, 4, 4, 2 * ranks()},
                        {.rank_grid = RankGrid{{1, 1, 1, ranks()}}});
  const ArrayFormat format{Order::milc, Precision::f32};
  MatrixArray given = matrices_of(random_field(1), lattice, 8, 48, format, false); // five chunks
  CoarseOperator m(lattice, {.n = 48, .precision = Precision::f32});
  m.set_links(Source::array(given.pointer(), format), Source::random(2));
  Bytes back(given.bytes().size());
  m.export_links(back.data(), {Order::lexicographic, Precision::f32});
  EXPECT_TRUE(decoded(back, Precision::f32) ==
              in_order(Order::lexicographic, random_field(1), lattice, 8, 48 * 48));
}

TEST_P(Arrays, VectorsGoInAndOutInEveryFormat) {
  const Lattice lattice = awkward(context());
  for (const Parity parity : {Parity::both, Parity::even, Parity::odd}) {
    const VectorShape shape{.n = 6, .parity = parity, .sources = 2};
    for_each_array(context(), vector_orders, [&](const ArrayFormat& format, bool on_gpu) {
      std::vector<reference::Field> fields;
      for (const std::uint32_t seed : {1, 2}) {
        fields.push_back(rounded(random_field(seed), format));
      }
      Bytes bytes =
          encoded(in_order(format.order, fields, lattice, shape), format.precision, format.largest);
      const Vector expected = stack_of(lattice, shape, fields);
      const Vector vector(lattice, shape);
      import_vector(vector, OwnMemory(context(), bytes, on_gpu).data(), format);
      EXPECT_LE(relative_error(local_values(vector), local_values(expected)), 1e-15);

      bytes.resize(bytes.size() + 64, junk); // which must stay
      const OwnMemory out(context(), Bytes(bytes.size(), junk), on_gpu);
      export_vector(expected, out.data(), format);
      EXPECT_TRUE(out.bytes() == bytes);
    });
  }
}

TEST_P(Arrays, OneSourceGoesInAndOutAlone) {
  const Lattice lattice = awkward(context());
  const ArrayFormat format{Order::space_spin_colour, Precision::f32};
  const VectorShape shape{.n = 4, .precision = Precision::f32};
  const std::array fields{random_field(1), random_field(2), random_field(3)};
  const auto bytes_of = [&](const reference::Field& field) {
    return encoded(in_order(format.order, {&field, 1}, lattice, shape), format.precision);
  };
  for (const bool on_gpu : places_for(context())) {
    const Vector vector = stack_of(lattice, shape, fields);
    const OwnMemory array(context(), bytes_of(random_field(9)), on_gpu);
    import_vector(vector, array.data(), format, 1);
    EXPECT_TRUE(
        local_values(vector) ==
        local_values(stack_of(lattice, shape, std::array{fields[0], random_field(9), fields[2]})));
    export_vector(vector, array.data(), format, 2);
    EXPECT_TRUE(array.bytes() == bytes_of(fields[2]));
  }
}

TEST_P(Arrays, AScaleThatIsLeftOpenIsTheLargestPartOnAnyRank) {
  const Lattice lattice = awkward(context());
  const std::array<reference::Field, 3> fields{
      [](std::int64_t i) { return i == 1 ? reference::Complex(0, -40) : random_field(1)(i); },
      [](std::int64_t) { return 0.0; }, [](std::int64_t) { return 0.25; }};
  const Vector vector = stack_of(lattice, {.n = 2}, fields);
  const ArrayFormat format{Order::space_spin_colour, Precision::i16};
  const Bytes expected =
      encoded(in_order(format.order, fields, lattice, vector.shape()), format.precision, 40);
  Bytes bytes(expected.size());
  EXPECT_EQ(export_vector(vector, bytes.data(), format), 40);
  EXPECT_TRUE(bytes == expected);
  EXPECT_EQ(export_vector(vector, bytes.data(), format, 2), 0.25);
  EXPECT_EQ(export_vector(vector, bytes.data(), format, 1), 1); // so that zeros can be read back
  scale(std::numeric_limits<double>::infinity(), vector);
  EXPECT_THAT(message_of([&] { return export_vector(vector, bytes.data(), format); }),
              HasSubstr("vector is not finite"));
}

TEST_P(Arrays, WrappedVectorsAreTheCallersMemory) {
  const Lattice lattice(context(), {2, 4, 2, 2 * ranks()},
                        {.self_halo = true, .rank_grid = RankGrid{{1, 1, 1, ranks()}}});
  const Twins m = random_twins(lattice, {.n = 6});
  const bool on_gpu = places_for(context()).back();
  const std::array fields{random_field(1), random_field(2)};
  const std::array images{reference::field_of(reference::apply(m.plain, fields[0], fields[0])),
                          reference::field_of(reference::apply(m.plain, fields[1], fields[1]))};
  const VectorShape full{.n = 6, .sources = 2};
  const OwnMemory in(
      context(), encoded(in_order(Order::space_spin_colour, fields, lattice, full), Precision::f64),
      on_gpu);
  for (const Parity parity : {Parity::both, Parity::odd}) {
    const VectorShape shape{.n = 6, .parity = parity, .sources = 2};
    const Values expected = in_order(Order::space_spin_colour, images, lattice, shape);
    const OwnMemory out(context(), Bytes(expected.size() * 16, junk), on_gpu);
    const std::int64_t held = context().counters().device_bytes;
    const Vector a = Vector::wrap(lattice, full, in.data());
    const Vector b = Vector::wrap(lattice, shape, out.data());
    EXPECT_EQ(context().counters().device_bytes, held);
    m.ours.apply(b, a);
    EXPECT_LE(relative_error(decoded(out.bytes(), Precision::f64), expected),
              1e-14); // with no wait
  }
}

TEST_P(Arrays, WhatCannotBeWrappedIsRefused) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()},
                        {.rank_grid = RankGrid{{1, 1, 1, ranks()}}});
  const bool on_gpu = places_for(context()).back();
  const OwnMemory memory(context(), Bytes(2048), on_gpu);
  auto* first = static_cast<std::byte*>(memory.data());
  const auto refusal = [&](const Lattice& on, void* data) {
    return message_of([&] { return Vector::wrap(on, {.n = 2}, data); }); // of 512 bytes
  };
  const Vector middle = Vector::wrap(lattice, {.n = 2}, first + 512);
  for (const int offset : {16, 512, 1008}) {
    EXPECT_EQ(refusal(lattice, first + offset), "data overlaps memory that is wrapped already");
  }
  EXPECT_NO_THROW(
      copy(Vector::wrap(lattice, {.n = 2}, first), Vector::wrap(lattice, {.n = 2}, first + 1024)));
  EXPECT_EQ(refusal(lattice, context().rank() == 0 ? nullptr : first), "data is null");
  EXPECT_EQ(refusal(lattice, first + 1032), "data is not aligned to 16 bytes");
  EXPECT_THAT(refusal(awkward(context()), first), HasSubstr("one domain a rank"));
  EXPECT_EQ(message_of([&] { import_vector(middle, first + 256, {}); }),
            "data shares its values with vector");
  if (on_gpu) {
    EXPECT_THAT(refusal(lattice, Bytes(512).data()), HasSubstr("data is on the host"));
  }
}

TEST_P(Arrays, MisuseNamesTheArgumentAndChangesNothing) {
  const Lattice lattice = awkward(context());
  Twins m = random_twins(lattice, {.n = 2});
  const Vector vector = vector_of(lattice, m.ours.shape(), random_field(9));
  const Values before = local_values(vector);
  Bytes bytes(1 << 16);
  const auto in = [&](const void* data, const ArrayFormat& format, std::optional<int> source = {}) {
    return message_of([&] { import_vector(vector, data, format, source); });
  };
  EXPECT_EQ(in(nullptr, {}), "data is null");
  EXPECT_EQ(in(&bytes[4], {}), "data is not aligned to 8 bytes");
  EXPECT_EQ(in(bytes.data(), {}, 1), "source is 1, but must be from 0 to 0");
  EXPECT_EQ(in(bytes.data(), {Order::milc}),
            "data: the order of a vector is lexicographic, space-spin-colour or native, not milc");
  EXPECT_THAT(in(bytes.data(), {.precision = Precision::i16}),
              HasSubstr("data: fixed point needs largest"));
  EXPECT_THAT(in(bytes.data(), {.precision = Precision::i8, .largest = -1}),
              HasSubstr("data: largest must"));
  EXPECT_TRUE(local_values(vector) == before);
  EXPECT_EQ(message_of([&] { import_vector(Vector::slot(lattice, {.n = 2}), bytes.data(), {}); }),
            "a slot holds no values");
  const Vector odd(Lattice(context(), {3, 2, 2, 2 * ranks()}), {.n = 2});
  EXPECT_THAT(
      message_of([&] { return export_vector(odd, bytes.data(), {Order::space_spin_colour}); }),
      HasSubstr("needs even extents on each rank"));

  const auto links = [&](const void* y, Order order, const void* x) {
    return message_of(
        [&] { m.ours.set_links(Source::array(y, {order}), Source::array(x, {Order::milc})); });
  };
  std::array<void*, 8> parts{};
  parts.fill(bytes.data());
  parts[5] = nullptr;
  EXPECT_EQ(links(parts.data(), Order::qdp, bytes.data()), "links[5] is null");
  EXPECT_THAT(links(bytes.data(), Order::space_spin_colour, bytes.data()),
              HasSubstr("links: the order"));
  EXPECT_EQ(
      links(bytes.data(), Order::milc, context().rank() == ranks() - 1 ? nullptr : bytes.data()),
      "clover is null");
  EXPECT_LE(application_error(m), 1e-14);
}

TEST_F(OnAllTargets, TheCpuBackendRefusesAGpusMemory) {
  const OwnMemory memory(context_for(Target::cuda_captured), Bytes(1 << 16), true);
  const Vector vector(awkward(context_for(Target::cpu)), {.n = 2});
  EXPECT_THAT(message_of([&] { import_vector(vector, memory.data(), {}); }),
              HasSubstr("of host memory, which the cpu backend needs"));
}

TEST_P(Arrays, TheCallersRankGridSaysWhoHasWhichSites) {
  if (ranks() == 1) {
    GTEST_SKIP() << "it takes two ranks";
  }
  RankGrid grid{{1, ranks(), 1, 1}};
  for (int y = 0; y < ranks(); ++y) {
    grid.ranks.push_back((2 * ranks() - 1 - y) % ranks());
  }
  const Extents extents{2, 2 * ranks(), 2, 12};
  const Extents domains{1, ranks(), 1, 2};
  const Lattice lattice(context(), extents, {.grid = domains, .rank_grid = grid});
  EXPECT_EQ(lattice.local_box(),
            (Box{{0, 2 * (ranks() - 1 - context().rank()), 0, 0}, {2, 2, 2, 12}}));
  EXPECT_LE(application_error(random_twins(lattice, {.n = 4})), 1e-14);

  const auto square = [](const Lattice& on) {
    return norm(vector_of(on, {.n = 4}, random_field(1)));
  };
  EXPECT_EQ(square(lattice), square(Lattice(context(), extents, {.grid = domains})));
}

} // namespace
} // namespace halograph::test
