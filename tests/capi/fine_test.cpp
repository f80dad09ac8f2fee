// The staggered and domain-wall operators, in C.

#include "capi/driver.hpp"

#include <domain_wall.hpp>
#include <staggered.hpp>

namespace halograph::test {
namespace {

using reference::random_field;

/// On a lattice of its own, which is long enough for three-hop links.
class CFine : public CDriver {
protected:
  void SetUp() override {
    CDriver::SetUp();
    if (IsSkipped()) {
      return;
    }
    extents_ = {2, 2, 2, 4 * ranks()};
    lattice = keep(halograph_lattice_destroy,
                   std::bind_front(halograph_lattice_create, home, extents_.data(), nullptr));
    HALOGRAPH_EXPECT_OK(
        halograph_lattice_get_local_box(lattice, box_.origin.data(), box_.extents.data()));
  }

  [[nodiscard]] const Extents& extents() const { return extents_; }

  [[nodiscard]] Values local(const reference::Field& field, int per_site) const {
    return part_of(field, extents_, box_, per_site);
  }

  halograph_vector* make(int numbers, const reference::Field& field = random_field(9),
                         int sources = 1) {
    halograph_vector* made = keep(halograph_vector_destroy,
                                  std::bind_front(halograph_vector_create, lattice, numbers,
                                                  HALOGRAPH_F64, HALOGRAPH_BOTH_PARITIES, sources));
    HALOGRAPH_EXPECT_OK(halograph_vector_import(made, 0, local(field, numbers).data(), &plainly));
    return made;
  }

  [[nodiscard]] double error(const halograph_vector* vector, const reference::Field& exact,
                             int numbers) const {
    Values values(static_cast<std::size_t>(volume(box_.extents) * numbers));
    HALOGRAPH_EXPECT_OK(halograph_vector_export(vector, 0, values.data(), &plainly, nullptr));
    return reference::relative_error(values, local(exact, numbers));
  }

  /// Checks an application by the reference, and that an even-odd solve in f32 undoes it.
  template <class Plain>
  void expect_twins(halograph_operator* d, const Plain& plain, int numbers, int method) {
    HALOGRAPH_EXPECT_OK(halograph_fine_set_mass(d, plain.mass));
    auto info = sized<halograph_operator_info>();
    HALOGRAPH_EXPECT_OK(halograph_operator_get_info(d, &info));
    EXPECT_EQ(std::tuple(info.n, info.mass, info.kappa), std::tuple(numbers, plain.mass, 0));
    halograph_vector* x = make(numbers, random_field(a_seed));
    halograph_vector* b = make(numbers);
    for (const int dagger : {1, 0}) {
      HALOGRAPH_EXPECT_OK(halograph_operator_apply(d, b, x, dagger));
      const Values exact = reference::apply(plain, random_field(a_seed), {.dagger = dagger == 1});
      EXPECT_LT(error(b, reference::field_of(exact), numbers), 1e-14);
    }
    auto options = sized<halograph_solver_options>();
    options.method = method;
    const halograph_operator* single =
        keep(halograph_operator_destroy, std::bind_front(halograph_fine_in_f32, d));
    HALOGRAPH_EXPECT_OK(halograph_solve(solver_for(d, schur_of(single), &options), b, b, nullptr));
    EXPECT_LT(error(b, random_field(a_seed), numbers), 1e-8);
  }

  static constexpr halograph_format plainly{sizeof(halograph_format), HALOGRAPH_LEXICOGRAPHIC,
                                            HALOGRAPH_F64, 0};

private:
  Extents extents_{};
  Box box_;
};

INSTANTIATE_TEST_SUITE_P(, CFine, every_target(), testing::PrintToStringParamName());

TEST_P(CFine, AStaggeredOperatorTakesThreeHopLinksAndSolvesWithCg) {
  auto options = sized<halograph_staggered_options>();
  options.three_hop = options.periodic_time = 1;
  options.phases = HALOGRAPH_PHASES_MILC;
  halograph_operator* d = keep(halograph_operator_destroy,
                               std::bind_front(halograph_staggered_create, lattice, &options));
  const reference::Staggered plain{extents(), random_field(1, 0.5),  random_field(2, 0.1), 0.8,
                                   1,         {"t", "tx", "txy", ""}};
  const Values one_hop = local(plain.one_hop, 36);
  HALOGRAPH_EXPECT_OK(halograph_staggered_set_links(d, one_hop.data(),
                                                    local(plain.three_hop, 36).data(), &plainly));
  EXPECT_THAT(refusal(halograph_fine_set_links(d, one_hop.data(), &plainly)),
              HasSubstr("three-hop"));
  EXPECT_THAT(refusal(halograph_staggered_set_links(d, one_hop.data(), nullptr, &plainly)),
              HasSubstr("three_hop is null"));
  expect_twins(d, plain, 3, HALOGRAPH_CG);

  halograph_multigrid* multigrid = nullptr;
  EXPECT_EQ(refusal(halograph_multigrid_create(d, nullptr, &multigrid)),
            "d is a staggered operator, and not a coarse or Wilson one");
  options.phases = 4;
  EXPECT_THAT(refusal(halograph_staggered_create(lattice, &options, &d)),
              HasSubstr("options->phases"));
}

TEST_P(CFine, ADomainWallOperatorSolvesWithCgnr) {
  auto options = sized<halograph_domain_wall_options>();
  options.ls = 4;
  halograph_operator* d = keep(halograph_operator_destroy,
                               std::bind_front(halograph_domain_wall_create, lattice, &options));
  const reference::DomainWall plain{extents(), random_field(1, 0.2), 0.5, 1.8, 4};
  const Values links = local(plain.links, 36);
  HALOGRAPH_EXPECT_OK(halograph_fine_set_links(d, links.data(), &plainly));
  expect_twins(d, plain, 48, HALOGRAPH_CGNR);

  EXPECT_EQ(refusal(halograph_staggered_set_links(d, links.data(), links.data(), &plainly)),
            "d is a domain-wall operator, and not the staggered one");
  options.ls = 5;
  EXPECT_THAT(refusal(halograph_domain_wall_create(lattice, &options, &d)), HasSubstr("ls is 5"));
}

TEST_P(CFine, ASourceLiesOnTheWallsWithItsChiralitiesApart) {
  halograph_vector* five = make(24);
  halograph_vector* slices = make(12, random_field(9), 2);
  HALOGRAPH_EXPECT_OK(halograph_embed(five, make(12, random_field(1)), HALOGRAPH_WALLS));
  HALOGRAPH_EXPECT_OK(halograph_extract(slices, five, HALOGRAPH_SLICES));
  const auto upper = [all = random_field(1)](std::int64_t i) { return i % 12 < 6 ? all(i) : 0.0; };
  EXPECT_EQ(error(slices, upper, 12), 0);
  EXPECT_THAT(refusal(halograph_embed(five, slices, 0)), HasSubstr("how is 0"));
  EXPECT_EQ(refusal(halograph_extract(nullptr, five, HALOGRAPH_WALLS)), "four is null");
}

} // namespace
} // namespace halograph::test
