// `open_gauge` on all ranks. It is host code, so the CPU target is enough.

#include "fields/geometry/boxes.hpp"
#include "fields/io/gauge_writer.hpp"
#include "fields/io/source_state.hpp"
#include "graph/util/text.hpp"
#include "support/backends.hpp"

#include <gmock/gmock.h>
#include <halograph/fields/gauge_file.hpp>

#include <fstream>

namespace halograph::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Values = std::vector<std::complex<double>>;
using Words = std::vector<std::string>;

class GaugeFiles : public OnTarget {
protected:
  /// Under a name that tells nothing.
  static fs::path write(const ScratchFolder& folder, const std::string& bytes,
                        const std::string& name = "links.npy") {
    context().collectively([&] {
      if (context().rank() == 0) {
        std::ofstream(folder.path() / name, std::ios::binary) << bytes;
      }
    });
    return folder.path() / name;
  }
};

INSTANTIATE_TEST_SUITE_P(, GaugeFiles, testing::Values(Target::cpu),
                         testing::PrintToStringParamName());

Values local_links(const Source& source, const Lattice& lattice,
                   const detail::Shape& site = {4, 3, 3}) {
  Values values(volume(lattice.local_box().extents) * 36);
  std::get<detail::Opener>(detail::state_of(source).values)(lattice, site)(lattice.local_box(),
                                                                           values);
  return values;
}

Values local_links(const Gauge& gauge, const Lattice& lattice) {
  const Box box = lattice.local_box();
  Values values(volume(box.extents) * 36);
  for (int i = 0; i < std::ssize(values); ++i) {
    values[i] = gauge.link(detail::coordinates_in(box, i / 36), i / 9 % 4)[i % 9];
  }
  return values;
}

TEST_P(GaugeFiles, GiveEachRankItsOwnLinks) {
  const Gauge gauge({2 * ranks(), 4, 6, 2});
  const Lattice lattice(context(), gauge.extents());
  const Lattice larger(context(), {4 * ranks(), 4, 18, 4});
  for (const std::string& bytes : {Nersc(gauge).bytes(), Lime::ildg(gauge, 64).bytes(),
                                   openqcd_bytes(gauge), ddalphaamg_bytes(gauge)}) {
    const ScratchFolder folder(context());
    const GaugeFile file = open_gauge(context(), write(folder, bytes));
    EXPECT_EQ(file.extents, gauge.extents());
    EXPECT_EQ(file.precision, Precision::f64);
    EXPECT_NEAR(file.plaquette, gauge.plaquette(), 1e-13);
    EXPECT_NEAR(file.link_trace, gauge.link_trace(), 1e-13);
    context().require_same("plaquettes", decimal(file.plaquette, 20));
    EXPECT_TRUE(local_links(file.links, lattice) == local_links(gauge, lattice));
    EXPECT_TRUE(local_links(file.tiled_links, larger) == local_links(gauge, larger));
  }
}

TEST_P(GaugeFiles, MayHaveASingleSite) { // and so fewer than there are ranks
  const ScratchFolder folder(context());
  const std::string bytes = milc_bytes(Gauge({1, 1, 1, 1}), std::endian::big);
  EXPECT_EQ(open_gauge(context(), write(folder, bytes)).verified, Words{"checksum"});
}

TEST_P(GaugeFiles, FitOnlyTheirOwnLatticeOrItsMultiples) {
  const ScratchFolder folder(context());
  const GaugeFile file = open_gauge(context(), write(folder, Nersc(Gauge({2, 2, 2, 4})).bytes()));
  const Lattice lattice(context(), {2 * ranks(), 2, 2, 6});
  EXPECT_THAT(message_of([&] { return local_links(file.links, lattice); }),
              HasSubstr("links.npy: its extents are 2x2x2x4, but"));
  EXPECT_THAT(message_of([&] { return local_links(file.tiled_links, lattice); }),
              HasSubstr("not multiples"));
  EXPECT_THAT(message_of([&] { return local_links(file.links, lattice, {36}); }),
              HasSubstr("(4, 3, 3)"));
}

TEST_P(GaugeFiles, ThatAreBadAreRefusedByName) {
  const ScratchFolder folder(context());
  const auto refusal = [](const fs::path& path, const GaugeFileOptions& options = {}) {
    const std::string message = message_of([&] { return open_gauge(context(), path, options); });
    EXPECT_TRUE(message.starts_with(path.string() + ": ")) << message;
    context().require_same("messages", message);
    return message;
  };
  EXPECT_THAT(refusal(folder.path()), HasSubstr("not a regular file"));
  EXPECT_THAT(refusal(folder.path() / "absent"), HasSubstr("No such file"));

  Gauge gauge({4, 4, 4, 4});
  std::string bytes = milc_bytes(gauge, std::endian::big);
  bytes.back() ^= 1;
  const fs::path changed = write(folder, bytes, "changed");
  EXPECT_THAT(refusal(changed), HasSubstr("checksum mismatch"));
  const GaugeFile file = open_gauge(context(), changed, {.ignore_mismatch = true});
  EXPECT_EQ(file.mismatches.size(), 1U);
  EXPECT_EQ(file.verified, Words{});

  gauge.link({3, 3, 3, 3}, 0)[0] = std::nan("");
  EXPECT_THAT(
      refusal(write(folder, milc_bytes(gauge, std::endian::big)), {.ignore_mismatch = true}),
      HasSubstr("3,3,3,3 is not finite"));
}

TEST_P(GaugeFiles, NeedTheSameOptionsOnAllRanks) {
  if (ranks() == 1) {
    GTEST_SKIP() << "it takes two ranks";
  }
  const ScratchFolder folder(context());
  const fs::path path = write(folder, milc_bytes(Gauge({2, 2, 2, 2}), std::endian::big));
  const GaugeFileOptions differing{.ignore_mismatch = context().rank() == 0};
  EXPECT_THAT(message_of([&] { return open_gauge(context(), path, differing); }),
              HasSubstr("different gauge files or their options"));
}

struct Sample {
  const char* name; ///< which ends in its format and holds its extents
  double plaquette;
  double link_trace;
  std::size_t statements;
};

constexpr std::array<Sample, 14> samples{{
    {"milc_4x4x4x4_le.milc", 0.594850158947151, 0.646758737418963, 1},
    {"milc_4x4x4x8_be.milc", 0.569055724369011, 0.069216590060586, 1},
    {"milc_8x8x8x8_le.milc", 0.593560240432841, -0.000645638620364, 1},
    {"milc_4x4x4x4_coulomb.milc", 0.594850152428887, 0.861814480240961, 1},
    {"milc_4x4x4x8_2row_f32be.nersc", 0.569055717906349, 0.069216590511539, 3},
    {"milc_4x4x4x4_f32.ildg", 0.594850158947151, 0.646758737418963, 1},
    {"milc_4x4x4x8_f32.scidac", 0.569055724369011, 0.069216590060586, 1},
    {"milc_4x4x4x8_foreign.ildg", 0.569055724369011, 0.069216590060586, 0},
    {"bielefeld_8x8x8x4_3x3_f64be.nersc", 0.503866446949594, 0.005406083857887, 3},
    {"bielefeld_8x8x8x4_f64.ildg", 0.503866446949594, 0.005406083857887, 1},
    {"chroma_weak_4x4x4x8_f64.ildg", 0.994804132266700, 0.379449348715193, 1},
    {"b6.0_8x8x8x8.ddalphaamg", 0.592431699204329, 0.003552633848351, 1},
    {"periodic_4x6x8x10.openqcd", 0.585653714064404, 0.002826413613619, 1},
    {"open_4x6x8x10.openqcd", 0.497224968421383, 0.003264231838088, 1},
}};

TEST_P(GaugeFiles, OfOtherCodesHaveTheirKnownPlaquettes) {
  const fs::path folder = shared_data("gauge");
  if (!fs::exists(folder)) {
    GTEST_SKIP() << folder << " is not there; set HALOGRAPH_TEST_DATA";
  }
  for (const Sample& sample : samples) {
    SCOPED_TRACE(sample.name);
    const GaugeFile file = open_gauge(context(), folder / sample.name);
    EXPECT_THAT(sample.name, testing::EndsWith(detail::concat('.', to_string(file.format))));
    EXPECT_THAT(sample.name, HasSubstr(detail::join(file.extents, "x")));
    EXPECT_NEAR(file.plaquette, sample.plaquette, 1e-14);
    EXPECT_NEAR(file.link_trace, sample.link_trace, 1e-14);
    EXPECT_EQ(file.verified.size(), sample.statements);
  }
}

} // namespace
} // namespace halograph::test
