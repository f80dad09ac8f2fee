// Writes the small files that the fuzzers start from, into FOLDER/gauge and FOLDER/npy.

#include "fields/io/gauge_writer.hpp"

#include <filesystem>
#include <fstream>
#include <iostream>

namespace halograph::test {
namespace {

using enum std::endian;
using Files = std::vector<std::string>;

Files gauge_files() {
  const Gauge site({1, 1, 1, 1});
  const Gauge line({1, 3, 1, 2});
  const Gauge even({2, 2, 2, 2});
  return {Nersc(site, {32, big, 2}).without("FLOATING_POINT").bytes(),
          Nersc(site, {32, little, 3}).with("FLOATING_POINT", "IEEE32").bytes("=", "\r\n"),
          Nersc(site, {64, little, 2}).with("PLAQUETTE", "+5.9D-01").bytes(" =\t", "\r"),
          Nersc(line).without("DATATYPE").bytes(),
          Lime::ildg(site, 32).with("xlf-info", " plaquette = 0.5\n").bytes(),
          Lime::ildg(site, 64).without("ildg-format").bytes(),
          Lime::ildg(line, 32).with("xlf-info", "<!-- --><a:plaquette b='c'>1<").bytes(),
          Lime::scidac(site, 32).bytes(),
          Lime::scidac(line, 64).bytes(),
          milc_bytes(site, big),
          milc_bytes(line, little),
          ddalphaamg_bytes(site),
          ddalphaamg_bytes(even),
          openqcd_bytes(even)};
}

Files npy_files() {
  Files files;
  for (const char* type : {"<c16", ">c8", "<c32", "=f2", ">f16", "|b1", "<i4", ">u8"}) {
    for (const char* rest :
         {"False, 'shape': (2, 1, 1, 3, 2), }\n", "True, \"shape\": (2L, 1, 2, 1, 1, 1, 3)}"}) {
      const std::string text = std::string("{'descr': '") + type + "', 'fortran_order': " + rest;
      const std::size_t version = 1 + files.size() % 3;
      files.push_back("\x93NUMPY" + encoded(version, 2, little) +
                      encoded(text.size(), version == 1 ? 2 : 4, little) + text +
                      std::string(384, '?'));
    }
  }
  return files;
}

void write(const std::filesystem::path& folder, const Files& files) {
  std::filesystem::create_directories(folder);
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::ofstream(folder / ("seed-" + std::to_string(i)), std::ios::binary) << files[i];
  }
}

} // namespace
} // namespace halograph::test

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: seeds FOLDER\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  halograph::test::write(folder / "gauge", halograph::test::gauge_files());
  halograph::test::write(folder / "npy", halograph::test::npy_files());
}
