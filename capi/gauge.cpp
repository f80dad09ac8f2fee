// Gauge files.

#include "capi/boundary.hpp"

// NOLINTBEGIN(google-build-using-namespace): the C functions cannot be inside them
using namespace halograph;
using namespace halograph::detail::capi;
// NOLINTEND(google-build-using-namespace)

halograph_status halograph_gauge_open(const halograph_context* context, const char* path,
                                      int ignore_mismatch, halograph_gauge_file** file) {
  return guarded(__func__, [&] {
    const Context& home = present("context", context)->context;
    create(
        home, "file", file, [&] { return present("path", path); },
        [&](const char* checked) {
          return open_gauge(home, checked, {.ignore_mismatch = ignore_mismatch != 0});
        });
  });
}

halograph_status halograph_gauge_get_info(const halograph_gauge_file* file,
                                          halograph_gauge_info* info) {
  return guarded(__func__, [&] {
    const GaugeFile& opened = present("file", file)->file;
    halograph_gauge_info ours{.size = size_of("info", info),
                              .format = HALOGRAPH_FILE_NERSC + static_cast<int>(opened.format),
                              .precision = HALOGRAPH_F64 + static_cast<int>(opened.precision),
                              .extents = {},
                              .verified = static_cast<int>(opened.verified.size()),
                              .mismatches = static_cast<int>(opened.mismatches.size()),
                              .plaquette = opened.plaquette,
                              .link_trace = opened.link_trace};
    std::ranges::copy(opened.extents, std::data(ours.extents));
    write(info, ours);
  });
}

void halograph_gauge_destroy(halograph_gauge_file* file) {
  delete file;
}
