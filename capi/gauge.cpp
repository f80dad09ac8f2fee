// Gauge files.

#include "capi/boundary.hpp"

// NOLINTBEGIN(google-build-using-namespace): the C functions cannot be inside them
using namespace halograph;
using namespace halograph::detail::capi;
// NOLINTEND(google-build-using-namespace)

namespace {

void open_gauge_handle(const halograph_context* context, const char* path,
                       const halograph_gauge_options* options, halograph_gauge_file** file) {
  const Context& home = present("context", context)->context;
  create(
      home, "file", file,
      [&] {
        present("path", path);
        const halograph_gauge_options given = read("options", options);
        const Extents extents = extents_at(std::data(given.extents));
        return GaugeFileOptions{.ignore_mismatch = given.ignore_mismatch != 0,
                                .extents =
                                    extents != Extents{} ? std::optional(extents) : std::nullopt};
      },
      [&](const GaugeFileOptions& checked) { return open_gauge(home, path, checked); });
}

} // namespace

halograph_status halograph_gauge_open(const halograph_context* context, const char* path,
                                      int ignore_mismatch, halograph_gauge_file** file) {
  const halograph_gauge_options options{
      .size = sizeof options, .extents = {}, .ignore_mismatch = ignore_mismatch, .unused = 0};
  return guarded(__func__, [&] { open_gauge_handle(context, path, &options, file); });
}

halograph_status halograph_gauge_open_with(const halograph_context* context, const char* path,
                                           const halograph_gauge_options* options,
                                           halograph_gauge_file** file) {
  return guarded(__func__, [&] { open_gauge_handle(context, path, options, file); });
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
                              .link_trace = opened.link_trace,
                              .boundary = static_cast<int>(opened.boundary),
                              .warnings = static_cast<int>(opened.warnings.size())};
    std::ranges::copy(opened.extents, std::data(ours.extents));
    write(info, ours);
  });
}

halograph_status halograph_gauge_get_warning(const halograph_gauge_file* file, int index,
                                             const char** text) {
  return guarded(__func__, [&] {
    const std::vector<std::string>& warnings = present("file", file)->file.warnings;
    detail::require(index >= 0 && index < std::ssize(warnings), "index is ", index,
                    ", but the file has ", warnings.size(), " warnings");
    *present("text", text) = warnings[index].c_str();
  });
}

halograph_status halograph_gauge_export_links(const halograph_gauge_file* file,
                                              const halograph_lattice* lattice, void* data,
                                              const halograph_format* format, double* largest) {
  return guarded(__func__, [&] {
    const Lattice& home = present("lattice", lattice)->lattice;
    const ArrayFormat checked = agreed(home.context(), [&] {
      present("file", file);
      return format_of("format", format);
    });
    give(largest, export_links(home, file->file.links, data, checked));
  });
}

void halograph_gauge_destroy(halograph_gauge_file* file) {
  delete file;
}
