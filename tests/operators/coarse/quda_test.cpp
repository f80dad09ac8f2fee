// Against outputs of QUDA's own ApplyCoarse.

#include "fields/io/npy_format.hpp"
#include "support/fields.hpp"

#include <fstream>
#include <iterator>

namespace halograph::test {
namespace {

Values read_flat(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const auto header = detail::parse_npy_header(bytes, std::ssize(bytes));
  Values values(static_cast<std::size_t>(header.shape.at(0) * header.shape.at(1)));
  header.type.decode(std::as_bytes(std::span(bytes)).data() + header.data_offset,
                     header.type.bytes(), values);
  return values;
}

struct QudaCase {
  std::string file;
  Extents extents;
  Precision links;
  ApplyOptions options;
  Parity parity;
};

std::vector<QudaCase> quda_cases() {
  constexpr Extents small{4, 2, 2, 4};
  constexpr Extents large{4, 4, 6, 4};
  std::vector<QudaCase> cases{
      {"4x2x2x4_dslashclover_nodag_full_fix16", small, Precision::i16, {}, Parity::both},
      {"4x4x6x4_dslashclover_nodag_full", large, Precision::f32, {}, Parity::both},
      {"4x4x6x4_dslashclover_dag_full", large, Precision::f32, {.dagger = true}, Parity::both}};
  const std::array terms{"dslashclover", "dslash", "clover"};
  const std::array parities{"even", "odd", "full"};
  for (int i = 0; i < 18; ++i) {
    const bool dagger = i >= 9;
    cases.push_back({std::string("4x2x2x4_") + terms[i % 3] + (dagger ? "_dag_" : "_nodag_") +
                         parities[i / 3 % 3],
                     small,
                     Precision::f32,
                     {.terms = static_cast<Terms>(i % 3), .dagger = dagger},
                     static_cast<Parity>(i / 3 % 3)});
  }
  return cases;
}

HALOGRAPH_SUITE_ON_TARGETS(Quda);

TEST_P(Quda, OutputsAreReproducedWholeAndSplit) {
  if (!std::filesystem::exists(shared_data("quda"))) {
    GTEST_SKIP() << shared_data("quda") << " is absent";
  }
  int compared = 0;
  for (const QudaCase& c : quda_cases()) {
    const Values expected = read_flat(shared_data("quda") / ("N48_" + c.file + ".npy"));
    for (const Extents grid : {Extents{1, 1, 1, 1}, Extents{2, 1, c.extents[2] / 2, 2}}) {
      if (volume(grid) % ranks() != 0) {
        continue;
      }
      const Lattice lattice(context(), c.extents, {.grid = grid});
      const CoarseOperator m =
          random_twins(lattice,
                       {.n = 48, .precision = Precision::f32, .links = c.links, .kappa = 0.375})
              .ours;
      const Vector out(lattice, m.shape());
      m.apply(out.view(c.parity), vector_of(lattice, m.shape(), reference::random_field(a_seed)),
              vector_of(lattice, m.shape(), reference::random_field(b_seed)), c.options);
      // 5e-7 is QUDA's own distance from the formula; wrongly rounded i16 would be off by 1e-5.
      EXPECT_LE(reference::relative_error(gathered(out), expected), 1.5e-6) << c.file;
      ++compared;
    }
  }
  EXPECT_GE(compared, ranks() == 1 ? 42 : 2);
}

TEST_P(Quda, SchurOutputsAreReproducedWholeAndSplit) {
  if (!std::filesystem::exists(shared_data("quda"))) {
    GTEST_SKIP() << shared_data("quda") << " is absent";
  }
  const auto noise = reference::random_field(clover_seed);
  const auto clover = [&](std::int64_t i) { return noise(i) + (i % 48 == i / 48 % 48 ? 16.0 : 0); };
  int compared = 0;
  for (const auto& [size, extents, grid] :
       {std::tuple{"4x2x2x4", Extents{4, 2, 2, 4}, Extents{1, 1, 1, 1}},
        {"4x2x2x4", {4, 2, 2, 4}, {2, 1, 2, 2}},
        {"4x4x6x4", {4, 4, 6, 4}, {1, 2, 3, 1}}}) {
    if (volume(grid) % ranks() != 0) {
      continue;
    }
    const Lattice lattice(context(), extents, {.grid = grid});
    const CoarseOperator m =
        twins_of(lattice, {.n = 48, .precision = Precision::f32, .kappa = 0.375},
                 reference::random_field(links_seed), clover)
            .ours;
    for (int i = 0; i < (extents[2] == 2 ? 4 : 2); ++i) {
      const SchurOperator schur(m, {.parity = static_cast<Parity>(i / 2)});
      const auto v = random_vectors(lattice, schur.shape(), 2, a_seed);
      i % 2 == 0 ? schur.apply(v[1], v[0]) : schur.apply_adjoint(v[1], v[0]);
      const std::string file = std::string("N48_") + size + "_matpc_" +
                               (i % 2 == 0 ? "nodag_" : "dag_") + (i < 2 ? "even.npy" : "odd.npy");
      EXPECT_LE(reference::relative_error(gathered(v[1]), read_flat(shared_data("quda") / file)),
                1.5e-6)
          << file;
      ++compared;
    }
  }
  EXPECT_GE(compared, ranks() == 1 ? 10 : 2);
}

} // namespace
} // namespace halograph::test
