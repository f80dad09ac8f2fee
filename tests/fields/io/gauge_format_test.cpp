// The readers by themselves, with no context.

#include "fields/io/gauge/header.hpp"
#include "fields/io/gauge/links.hpp"
#include "fields/io/gauge/verification.hpp"
#include "fields/io/gauge_writer.hpp"
#include "support/backends.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <random>

namespace halograph::test {
namespace {

using enum std::endian;
using detail::GaugeLayout;
using detail::GaugeVerification;
using Words = std::vector<std::string>;

constexpr GaugeFileOptions regardless{.ignore_mismatch = true};
const Words all_three{"checksum", "plaquette", "link trace"};

/// A file in memory, called "f".
detail::File file_of(const std::string& bytes) {
  const int descriptor = ::memfd_create("gauge", 0);
  const std::shared_ptr<void> closer(nullptr, [=](void* /*unused*/) { ::close(descriptor); });
  EXPECT_EQ(::write(descriptor, bytes.data(), bytes.size()), std::ssize(bytes));
  return {"/proc/self/fd/" + std::to_string(descriptor), O_RDONLY, "f"};
}

GaugeVerification judge(const std::string& bytes, const GaugeFileOptions& options = {},
                        int parts = 1) {
  const detail::File file = file_of(bytes);
  return verify_gauge(file, read_gauge_header(file, options.extents), options,
                      [&](const GaugeLayout& layout) {
                        detail::LinkSums total;
                        for (int part = 0; part < parts; ++part) {
                          total.add(sum_links(file, layout, part, parts));
                        }
                        return total;
                      });
}

void expect_refused(const std::string& bytes, const std::string& cause,
                    const GaugeFileOptions& options = regardless) {
  const std::string message = message_of([&] { return judge(bytes, options); });
  EXPECT_TRUE(message.starts_with("f: ") && message.find(cause) != std::string::npos)
      << "'" << message << "' should say '" << cause << "'";
}

/// It is an error, and the only mismatch of those that go on regardless.
void expect_mismatch(const std::string& bytes, const std::string& what) {
  expect_refused(bytes, what + " mismatch", {});
  const Words mismatches = judge(bytes, regardless).mismatches;
  ASSERT_EQ(mismatches.size(), 1U);
  EXPECT_TRUE(mismatches[0].starts_with(what + " mismatch")) << mismatches[0];
}

void expect_box(const detail::File& file, const GaugeLayout& layout, const Gauge& gauge,
                const Box& box) {
  std::vector<std::complex<double>> values(volume(box.extents) * 36, 9);
  read_tiled_links(file, layout, box, values);
  for (int i = 0; i < std::ssize(values); ++i) {
    const auto expected = gauge.link(detail::coordinates_in(box, i / 36), i / 9 % 4)[i % 9];
    ASSERT_LT(std::abs(values[i] - expected), layout.precision == Precision::f32 ? 3e-7 : 1e-14)
        << to_string(layout.format) << ", number " << i;
  }
}

void expect_read(const std::string& bytes, const Gauge& gauge, const Words& verified,
                 const GaugeFileOptions& options = {}) {
  const GaugeVerification checked = judge(bytes, options);
  ASSERT_EQ(checked.layout.extents, gauge.extents());
  EXPECT_EQ(checked.verified, verified);
  EXPECT_NEAR(checked.sums.plaquette(checked.layout), gauge.plaquette(), 1e-7);
  EXPECT_NEAR(checked.sums.link_trace(checked.layout), gauge.link_trace(), 1e-7);
  expect_box(file_of(bytes), checked.layout, gauge, {.extents = gauge.extents()});
}

std::string patched(std::string bytes, std::size_t at, const std::string& patch) {
  return bytes.replace(at, patch.size(), patch);
}

std::string with_plaquette(const std::string& bare, double plaquette) {
  return patched(bare, 16, encoded(std::bit_cast<std::uint64_t>(3 * plaquette), 8, little));
}

/// In the order of `GaugeFormat`.
Words in_each_format(const Gauge& gauge) {
  return {Nersc(gauge).bytes(),   Lime::ildg(gauge, 64).bytes(), Lime::scidac(gauge, 32).bytes(),
          milc_bytes(gauge, big), openqcd_bytes(gauge),          ddalphaamg_bytes(gauge)};
}

const Gauge& small() {
  static const Gauge gauge({3, 1, 2, 5});
  return gauge;
}

const Gauge& even() {
  static const Gauge gauge({2, 4, 6, 8});
  return gauge;
}

TEST(GaugeFormats, AreToldByContent) {
  const Words names{"nersc", "ildg", "scidac", "milc", "openqcd", "ddalphaamg"};
  const Words files = in_each_format(even());
  for (std::size_t i = 0; i < files.size(); ++i) {
    EXPECT_EQ(to_string(judge(files[i]).layout.format), names[i]);
    expect_read(files[i], even(), i == 0 ? all_three : Words{i < 4 ? "checksum" : "plaquette"});
  }
}

TEST(GaugeFormats, GiveAnyBoxOfTheTiledField) {
  std::mt19937 random(1); // NOLINT(*-seed): fixed, so that a failure repeats
  for (const std::string& bytes : in_each_format(even())) {
    const detail::File file = file_of(bytes);
    const GaugeLayout layout = judge(bytes).layout;
    for (int trial = 0; trial < 200; ++trial) {
      Box box;
      for (int mu = 0; mu < 4; ++mu) {
        const int room = layout.extents[mu] * (1 + trial % 2);
        box.origin[mu] = static_cast<int>(random() % room);
        box.extents[mu] = 1 + static_cast<int>(random() % (room - box.origin[mu]));
      }
      expect_box(file, layout, even(), box);
    }
  }
}

TEST(GaugeFormats, ReadNoMoreThanTheBox) {
  for (const std::string& bytes : in_each_format(even())) {
    const GaugeLayout layout = judge(bytes).layout;
    const detail::File half = file_of(bytes.substr(0, layout.offset + layout.bytes() / 2));
    expect_box(half, layout, even(), {.extents = {2, 4, 6, 3}});
  }
}

TEST(GaugeFormats, GiveTheSameSumsInAnyNumberOfShares) {
  for (const Extents& extents : {Extents{2, 4, 6, 2}, {70, 2, 2, 2}, {2, 2, 70, 2}}) {
    for (const std::string& bytes : in_each_format(Gauge(extents))) {
      const GaugeVerification alone = judge(bytes);
      for (const int parts : {2, 7, 1000}) {
        const GaugeVerification shared = judge(bytes, {}, parts);
        EXPECT_EQ(shared.sums.plaquette(shared.layout), alone.sums.plaquette(alone.layout));
      }
    }
  }
}

TEST(GaugeFormats, ReadRunsLongerThanTheBuffer) {
  const Gauge gauge({8, 8, 8, 4});
  expect_read(ddalphaamg_bytes(gauge), gauge, {"plaquette"});
  expect_read(openqcd_bytes(gauge), gauge, {"plaquette"});
}

TEST(GaugeFormats, NoticeAChangedLink) {
  const Words files = in_each_format(even());
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::string bytes = files[i];
    bytes[judge(bytes).layout.offset + 2 * 576 + (i < 4 ? 7 : 6)] ^= 1;
    expect_mismatch(bytes, i < 4 ? "checksum" : "plaquette");
    EXPECT_EQ(judge(bytes, regardless).layout.format, static_cast<GaugeFormat>(i));
  }
}

TEST(GaugeFormats, RefuseLinksThatAreNotFinite) {
  Gauge gauge = even();
  for (const double bad : {std::nan(""), HUGE_VAL}) {
    gauge.link({1, 2, 3, 7}, 2)[5] = {0, bad};
    for (const std::string& bytes : in_each_format(gauge)) {
      expect_refused(bytes, "x,y,z,t = 1,2,3,7 is not finite");
    }
  }
  gauge = Gauge({1, 1, 1, 1});
  gauge.link({}, 0)[0] = 1e200;
  expect_refused(Nersc(gauge).bytes(), "so large");
}

TEST(GaugeFormats, RefuseEveryCutAndAnythingAfterTheEnd) {
  const Gauge site({1, 1, 1, 1});
  const auto unpadded = [](const Lime& lime) { return lime.without("scidac-checksum").bytes(); };
  for (const std::string& bytes :
       {Nersc(site).bytes(), Nersc(site, {32, little, 2}).bytes("=", "\r\n"),
        unpadded(Lime::ildg(site, 32)), unpadded(Lime::scidac(site, 64)), milc_bytes(site, little),
        ddalphaamg_bytes(site), openqcd_bytes(Gauge({2, 2, 2, 2}))}) {
    for (std::size_t size = 1; size < bytes.size(); size += size < 2000 ? 1 : 97) {
      expect_refused(bytes.substr(0, size), "cut short");
    }
    expect_refused(bytes + "more", bytes[0] == 0x45 ? "is no record" : "longer than its header");
  }
}

TEST(GaugeFormats, RefuseAHeaderThatClaimsTooMuch) {
  const auto each_claiming = [](std::int64_t n) {
    const std::string text = std::to_string(n);
    const std::string four = encoded(n, 4, little) + encoded(n, 4, little);
    Nersc nersc(small());
    for (const char* key : {"DIMENSION_1", "DIMENSION_2", "DIMENSION_3", "DIMENSION_4"}) {
      nersc = nersc.with(key, text);
    }
    const std::string dims = detail::concat("<dims>", n, ' ', n, ' ', n, ' ', n);
    return Words{nersc.bytes(),
                 Lime::scidac(small(), 32).with("scidac-private-file-xml", dims).bytes(),
                 patched(milc_bytes(small(), little), 4, four + four),
                 patched(ddalphaamg_bytes(small()), 0, four + four)};
  };
  for (const std::string& bytes : each_claiming(1024)) {
    expect_refused(bytes, "claims too much");
  }
  for (const std::string& bytes : each_claiming(65536)) { // whose fourth power wraps to 0
    expect_refused(bytes, "too large");
  }
  for (const std::int64_t n : {0, -2}) {
    const Words files = each_claiming(n);
    for (std::size_t i = 0; i < files.size(); ++i) {
      expect_refused(files[i], i < 3 ? "at least 1" : "known format");
    }
  }
  for (const std::uint64_t length : {1ULL << 40, 1ULL << 63, ~0ULL}) {
    expect_refused(patched(Lime::ildg(small(), 32).bytes(), 8, encoded(length, 8, big)),
                   "claims too much");
  }
}

TEST(GaugeFormats, NameWhatIsNoGaugeFile) {
  expect_refused("", "empty");
  expect_refused("\x1f\x8b\x08 and so on", "gzip");
  const std::string filler(1000, '\1');
  expect_refused("\x89HDF\r\n\x1a\n" + filler, "HDF5");
  expect_refused("\x93NUMPY" + filler, "npy");
  expect_refused(patched(filler, 257, "ustar"), "tar");
  for (const std::endian order : {big, little}) {
    expect_refused(patched(milc_bytes(small(), order), 0, encoded(12781, 4, order)), "propagator");
  }
  expect_refused(std::string(1000, 'x'), "not a gauge file in a known format");
  expect_refused(std::string(1000, '\0'), "not a gauge file in a known format");
}

TEST(GaugeFormats, NameLinksOfTwoColours) {
  Nersc nersc(small());
  const std::string one = std::string("\x3f\xf0") + std::string(14, '\0'); // big-endian
  const std::string unit_matrix = one + std::string(2 * one.size(), '\0') + one;
  const std::size_t links = nersc.data.size() / (9 * one.size());
  nersc.data.clear();
  for (std::size_t i = 0; i < links; ++i) {
    nersc.data += unit_matrix;
  }
  expect_refused(nersc.bytes(), "SU(2)");
  expect_refused(Lime::ildg(small(), 64).with("ildg-binary-data", nersc.data).bytes(), "SU(2)");
}

TEST(GaugeFormats, WarnOfLinksThatAreZeroOrNotUnitary) {
  Gauge gauge = even();
  for (const std::string& bytes : in_each_format(gauge)) {
    EXPECT_EQ(judge(bytes).warnings, Words{});
  }
  gauge.link({1, 1, 1, 1}, 0) = {};
  gauge.link({0, 2, 0, 7}, 2) = {2, 0, 0, 0, 1, 0, 0, 0, 1};
  for (const std::string& bytes : in_each_format(gauge)) {
    EXPECT_EQ(judge(bytes, {}, 3).warnings,
              (Words{"1 of 1536 links are zero",
                     "its links are not unitary: the largest element of U U^+ - 1 is 3"}));
  }
}

TEST(NerscFile, HasAnyRowsWidthAndOrderWhetherItSaysSoOrNot) {
  for (int i = 0; i < 8; ++i) {
    const Storage storage{i % 2 == 0 ? 32 : 64, i / 2 % 2 == 0 ? big : little, 2 + i / 4};
    SCOPED_TRACE(i);
    const Nersc full(small(), storage);
    const Nersc plain = full.with("FLOATING_POINT", "IEEE" + std::to_string(storage.bits));
    for (const Nersc& nersc : {full, plain, full.without("FLOATING_POINT").without("DATATYPE")}) {
      expect_read(nersc.bytes(), small(), all_three);
    }
    expect_read(plain.without("CHECKSUM").without("PLAQUETTE").without("LINK_TRACE").bytes(),
                small(), {});
    expect_mismatch(plain.with("CHECKSUM", "0").bytes(), "checksum");
  }
}

TEST(NerscFile, TakesItsByteOrderFromTheChecksumIfLinksAreNotUnitary) {
  Gauge gauge({1, 1, 1, 1});
  for (int mu = 0; mu < 4; ++mu) {
    std::ranges::for_each(gauge.link({}, mu), [](auto& number) { number *= 0.5; });
  }
  expect_read(Nersc(gauge, {64, little}).with("FLOATING_POINT", "IEEE64").bytes(), gauge,
              all_three);
}

TEST(NerscFile, HasAnySpacingCaseAndLineEnd) {
  const Nersc nersc(small());
  for (const char* equals : {"=", "\t =  "}) {
    for (const char* end : {"\n", "\r\n", "\r", " \t\n", "\n\n", "\r\r\n"}) {
      std::string bytes = nersc.bytes(equals, end);
      expect_read(bytes, small(), all_three);
      std::transform(bytes.begin(), bytes.end() - std::ssize(nersc.data), bytes.begin(),
                     [](char c) { return std::isupper(c) != 0 ? c + 32 : c; });
      expect_read("\xef\xbb\xbf\n " + bytes, small(), all_three);
    }
  }
}

TEST(NerscFile, HasLinksThatBeginLikeALineEnd) {
  Nersc nersc = Nersc(small(), {64, little}).without("CHECKSUM");
  for (const char* start : {"\n\n", "\r\n"}) {
    nersc.data = patched(nersc.data, 0, start);
    for (const char* end : {"\n", "\r\n", "\r"}) {
      EXPECT_EQ(judge(nersc.bytes("=", end)).verified.size(), 2U);
    }
  }
}

TEST(NerscFile, HasRepeatedEmptyAndStrangeLines) {
  Nersc nersc = Nersc(small()).with("DATATYPE", "4D_SU3_GAUGE_3X3").with("NOTE", "a = END_HEADER");
  nersc = nersc.with("LONG", std::string(100000, '.')).with("no key\n", "\xff");
  nersc.lines.insert(nersc.lines.begin(), {"DIMENSION_1", "7"});
  nersc.lines.insert(nersc.lines.end(), {{"DIMENSION_2", "+01"}, {"CHECKSUM", ""}});
  expect_read(nersc.bytes(), small(), all_three);

  const Nersc plain(small());
  expect_read(plain.with("CHECKSUM", "0X00" + plain.lines[1].second).bytes(), small(), all_three);
}

TEST(NerscFile, IsHeldToTheDigitsThatItPrints) {
  const Nersc nersc(small());
  const double plaquette = small().plaquette();
  for (const std::string& text :
       {decimal(plaquette, 2), decimal(plaquette, 6), decimal(plaquette, 20),
        decimal(10 * plaquette, 4) + "E-01", "+" + decimal(plaquette / 10, 5) + "D+1"}) {
    expect_read(nersc.with("PLAQUETTE", text).bytes(), small(), all_three);
  }
  const std::string near = decimal(plaquette + 1e-7, 10);
  for (const std::string& text :
       Words{near, decimal(plaquette + 2e-4, 4), decimal(10 * plaquette + 2e-3, 3) + "e-1", "1",
             "0", "0e99", "nan", "inf", "unknown"}) {
    expect_mismatch(nersc.with("PLAQUETTE", text).bytes(), "plaquette");
  }
  expect_read(Nersc(small(), {32}).with("PLAQUETTE", near).bytes(), small(), all_three);
  expect_mismatch(nersc.with("LINK_TRACE", "0.123").bytes(), "link trace");
}

TEST(NerscFile, NamesWhatIsWrong) {
  const Nersc nersc(small());
  expect_mismatch(nersc.with("CHECKSUM", "dummy").bytes(), "checksum");
  expect_refused(nersc.with("CHECKSUM", "1").with("PLAQUETTE", "2").bytes(),
                 "; plaquette mismatch: the file states 2 and", {});
  expect_refused(nersc.without("DIMENSION_3").bytes(), "gives no DIMENSION_3");
  expect_refused(nersc.with("DIMENSION_3", "2\x01").bytes(), "DIMENSION_3 is '2?'");
  expect_refused(nersc.with("DIMENSION_3", "99999999999999999999").bytes(), "too large");
  expect_refused(nersc.with("DATATYPE", "4D_SU2_GAUGE").bytes(), "DATATYPE");
  expect_refused(nersc.with("FLOATING_POINT", "VAX").bytes(), "FLOATING_POINT");
  expect_refused(nersc.with("LONG", std::string(1 << 20, '.')).bytes(), "limit");
}

TEST(LimeFile, HasMalformedXml) {
  for (const char* xml :
       {"\n<ildgFormat a=\"open><precision>32</precision><lx>3</lx><ly>1</ly><lz>2</lz><lt>5",
        "<LX> 3 </LX>\r\n<Ly\t>\r\n1</Ly><lz unit='a'>2<lz><lt>4</lt><lt>5</lt><lt/>",
        "<i:lx>3</i:lx><ly>1</ly><lz>2</lz><lt>5</lt><!-- <lt>9</lt> --><!-- <lx>9"}) {
    expect_read(Lime::ildg(small(), 32).with("ildg-format", xml).bytes(), small(), {"checksum"});
  }
}

TEST(LimeFile, HasRecordsMissingUnknownAndInAnyOrder) {
  Lime lime = Lime::scidac(small(), 32).with("alien", "<dims>9 9 9 9</dims>").with("empty", "");
  expect_read(lime.with("ildg-format", "no XML").bytes(), small(), {"checksum"});
  expect_read(lime.without("scidac-private-record-xml").bytes(), small(), {"checksum"});
  expect_read(lime.without("scidac-checksum").bytes(), small(), {});
  std::ranges::reverse(lime.records);
  const std::string bytes = lime.with("empty", "1").bytes();
  expect_read(bytes.substr(0, bytes.size() - 7), small(), {"checksum"}); // with no last padding
}

TEST(LimeFile, WithNoExtentsIsAHypercube) {
  const auto bare = [](const Gauge& gauge, int bits) {
    return Lime::ildg(gauge, bits).without("ildg-format").bytes();
  };
  const Gauge cube({3, 3, 3, 3});
  expect_read(bare(cube, 64), cube, {"checksum"});
  expect_read(bare(cube, 32), cube, {"checksum"});
  expect_refused(bare(small(), 64), "extents");
  expect_refused(bare(Gauge({2, 2, 2, 4}), 32), "--lattice");
}

TEST(LimeFile, TakesExtentsThatFitItsSizeAndWhatItStates) {
  for (const int bits : {32, 64}) {
    const Lime lime = Lime::ildg(small(), bits);
    const std::string bare = lime.without("ildg-format").bytes();
    expect_read(bare, small(), {"checksum"}, {.extents = small().extents()});
    expect_refused(bare, "not the links of 3x1x2x7", {.extents = Extents{3, 1, 2, 7}});
    expect_refused(lime.bytes(), "3x1x2x5, and not 5x2x1x3", {.extents = Extents{5, 2, 1, 3}});
  }
}

TEST(LimeFile, MayHaveTwoRows) {
  expect_read(Lime::ildg(small(), 64, big, 2).bytes(), small(), {"checksum"});
  expect_read(Lime::ildg(small(), 32, big, 2).bytes(), small(), {"checksum"});
  expect_refused(Lime::ildg(small(), 64, big, 1).bytes(), "must have 2 or 3");
}

TEST(LimeFile, ThatHoldsNoLinksIsCalledWhatItsRecordsSay) {
  const Lime lime = Lime::scidac(small(), 32);
  const Lime spinors = lime.with("scidac-binary-data", std::string(std::size_t{30} * 96, '\1'));
  expect_refused(
      spinors.with("scidac-private-record-xml", "<datatype>USQCD_F3_DiracFermion</datatype>")
          .bytes(),
      "USQCD_F3_DiracFermion");
  expect_refused(spinors.without("scidac-private-file-xml").with("propagator-type", "x").bytes(),
                 "quark propagator");
  const Lime volume = lime.with("scidac-sitelist", "");
  expect_refused(volume.without("scidac-private-file-xml").bytes(), "one volume");
  expect_refused(volume.with("scidac-private-file-xml", "<volfmt>1</volfmt>").bytes(),
                 "QIO multifile");
  expect_refused(volume.with("scidac-private-file-xml", "<volfmt>2</volfmt>").bytes(),
                 "QIO partfile set");
  expect_refused(Lime::ildg(small(), 64, little).bytes(), "its links are little-endian");
}

TEST(LimeFile, GivesItsFirstFieldWithThatFieldsChecksum) {
  const Lime second = Lime::ildg(even(), 32);
  for (Lime lime : {Lime::ildg(small(), 64), Lime::ildg(small(), 64).without("scidac-checksum")}) {
    const Words verified(lime.records.size() - 2, "checksum");
    lime.records.insert(lime.records.end(), second.records.begin(), second.records.end());
    expect_read(lime.bytes(), small(), verified);
  }
}

TEST(LimeFile, MayStateAPlaquette) {
  const Lime lime = Lime::ildg(small(), 64);
  const std::string value = decimal(small().plaquette(), 6);
  for (const std::string& info : {"\n plaquette = " + value + "\n nr = 1", "<plaquette>" + value}) {
    expect_read(lime.with("xlf-info", info).bytes(), small(), {"checksum", "plaquette"});
  }
  expect_mismatch(lime.with("xlf-info", "plaquette = 0.123").bytes(), "plaquette");
}

TEST(LimeFile, NamesWhatIsWrong) {
  const Lime lime = Lime::scidac(small(), 32);
  const auto with = [&](const char* type, const std::string& text) {
    return lime.with(type, text).bytes();
  };
  expect_mismatch(with("scidac-checksum", "<suma>1</suma>"), "checksum");
  expect_refused(lime.without("scidac-binary-data").bytes(), "no LIME record ildg-binary-data");
  expect_refused(with("scidac-private-file-xml", "<dims>3 1 2"), "no extent lt");
  expect_refused(with("scidac-private-file-xml", "<dims>3 1 2 5 8"), "four dimensions");
  expect_refused(with("scidac-private-file-xml", "<dims>3 1 2 4"), "longer than its header says");
  expect_refused(with("scidac-private-record-xml", "<colors>2"), "colours");
  expect_refused(with("ildg-format", "<field>u1gauge"), "su3gauge");
  expect_refused(with("ildg-format", "<precision>16"), "precision is '16'");
  expect_refused(with("ildg-format", std::string((1 << 20) + 1, ' ')), "limit");
  Lime many = lime;
  many.records.resize(4097, {"filler", ""});
  expect_refused(many.bytes(), "limit of 4096");
}

TEST(MilcFile, HasEitherByteOrderAndOnlyVersion5) {
  for (const std::endian order : {big, little}) {
    const std::string bytes = milc_bytes(small(), order);
    expect_read(bytes, small(), {"checksum"});
    const std::string of_signed_words = milc_bytes(small(), order, true);
    EXPECT_NE(of_signed_words, bytes);
    expect_read(of_signed_words, small(), {"checksum"});
    expect_mismatch(patched(bytes, 88, of_signed_words.substr(88, 4)), "checksum");
    expect_mismatch(patched(bytes, 88, "sum!"), "checksum");
    expect_mismatch(patched(bytes, 92, "sum!"), "checksum");
    expect_refused(patched(bytes, 0, encoded(59354, 4, order)), "older MILC format");
    expect_refused(patched(bytes, 84, encoded(1, 4, order)), "site list");
  }
}

TEST(BareFile, WithAWrongPlaquetteIsReadInTheOrderThatMakesSense) {
  for (const double stated : {0.0, 1.0, std::nan("")}) {
    expect_read(with_plaquette(openqcd_bytes(even()), stated), even(), {}, regardless);
    expect_read(with_plaquette(ddalphaamg_bytes(even()), stated), even(), {}, regardless);
  }
}

TEST(BareFile, NamesItsBoundaryInTime) {
  // The first slices of a longer field, whose last time links lead to one that is left out.
  const Gauge whole({4, 4, 4, 6}, 0.3);
  Gauge stored({4, 4, 4, 4});
  Gauge open = stored;
  for (const Site& x : stored.sites()) {
    for (int mu = 0; mu < 4; ++mu) {
      stored.link(x, mu) = whole.link(x, mu);
    }
    open.link({x[0], x[1], x[2], 3}, 3) = {};
  }
  const GaugeVerification with_open = judge(openqcd_bytes(open));
  EXPECT_EQ(std::pair(with_open.boundary, with_open.warnings),
            std::pair(GaugeBoundary::open, Words{}));
  const double bulk = Gauge(stored.extents(), 0.3).plaquette();
  const std::string bytes = with_plaquette(openqcd_bytes(stored), bulk + 1.0 / 8);
  expect_refused(bytes, "Schroedinger functional", {});
  const GaugeVerification checked = judge(bytes, regardless);
  EXPECT_EQ(std::pair(checked.boundary, checked.mismatches),
            std::pair(GaugeBoundary::schroedinger_functional, Words{}));
  expect_mismatch(with_plaquette(openqcd_bytes(even()), even().plaquette() + 1.0 / 16),
                  "plaquette");
}

TEST(BareFile, OfUncorrelatedLinksIsReadInTheNearerOrder) {
  const Gauge hot(even().extents(), 100);
  for (const std::string& bytes : {openqcd_bytes(hot), ddalphaamg_bytes(hot)}) {
    expect_read(bytes, hot, {"plaquette"});
    expect_read(with_plaquette(bytes, hot.plaquette() + 1e-7), hot, {}, regardless);
  }
}

TEST(BareFile, ThatIsSmoothInEitherOrderIsReadInTheSmoother) {
  const Gauge smooth(even().extents(), 0.01);
  expect_read(with_plaquette(openqcd_bytes(smooth), 0), smooth, {}, regardless);
  expect_read(with_plaquette(ddalphaamg_bytes(smooth), 0), smooth, {}, regardless);
}

TEST(BareFile, IsOpenQcdIfBothFitAndNeverWithAnOddExtent) {
  EXPECT_EQ(judge(ddalphaamg_bytes(Gauge({2, 2, 2, 4}, 0))).layout.format, GaugeFormat::openqcd);
  EXPECT_EQ(judge(ddalphaamg_bytes(Gauge({2, 2, 2, 3}, 0))).layout.format, GaugeFormat::ddalphaamg);
  expect_read(ddalphaamg_bytes(small()), small(), {"plaquette"});
}

} // namespace
} // namespace halograph::test
