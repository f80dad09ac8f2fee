#include "fields/io/gauge/header.hpp"
#include "fields/io/gauge/links.hpp"
#include "fields/io/gauge/verification.hpp"
#include "fields/io/same_file.hpp"
#include "fields/io/source_state.hpp"
#include "graph/context/parts.hpp"
#include "graph/mpi/communicator.hpp"

#include <fcntl.h>

namespace halograph {
namespace {

using detail::File;
using detail::GaugeHeader;
using detail::GaugeLayout;
using detail::join;
using detail::LinkSums;
using detail::require_of;
using detail::Shape;

enum class Fit { exact, tiled };

Source source_of(const std::shared_ptr<const File>& file, const GaugeLayout& layout, Fit fit) {
  const auto open = [=](const Lattice& lattice, const Shape& site) -> Source::Reader {
    require_of(*file, site == Shape{4, 3, 3}, "it holds gauge links, of shape (4, 3, 3) at a ",
               "site, but the field's is ", detail::shape_text(site));
    for (int mu = 0; mu < 4; ++mu) {
      const int extent = lattice.extents()[mu];
      require_of(
          *file,
          fit == Fit::tiled ? extent % layout.extents[mu] == 0 : extent == layout.extents[mu],
          "its extents are ", join(layout.extents, "x"), ", but the lattice's are ",
          join(lattice.extents(), "x"), fit == Fit::tiled ? ", which are not multiples" : "");
    }
    return [=](const Box& box, std::span<std::complex<double>> values) {
      detail::read_tiled_links(*file, layout, box, values);
    };
  };
  return detail::make_source({file->label(), open});
}

/// All that the verification depends on besides the links.
std::string summary_of(const GaugeHeader& header, const GaugeFileOptions& options) {
  std::string text;
  for (const GaugeLayout& layout : header.readings) {
    text += detail::concat(
        to_string(layout.format), ' ', join(layout.extents, "x"), ' ', to_string(layout.precision),
        layout.order == std::endian::big ? "be " : "le ", layout.rows, " rows, ");
  }
  for (const auto& mean : {header.plaquette, header.link_trace}) {
    text += mean ? detail::concat(mean->text, " +- ", mean->rounding, ", ") : "-, ";
  }
  text += options.extents ? "to be " + join(*options.extents, "x") + ", " : "";
  return text + header.checksum.value_or("-") + (options.ignore_mismatch ? ", ignoring" : "");
}

} // namespace

GaugeFile open_gauge(const Context& context, const std::filesystem::path& path,
                     const GaugeFileOptions& options) {
  std::shared_ptr<const File> file;
  GaugeHeader header;
  context.collectively([&] {
    file = std::make_shared<const File>(path, O_RDONLY, path);
    header = detail::read_gauge_header(*file, options.extents);
  });
  // With the same header and the same sums, all ranks come to the same result.
  context.require_same("gauge files or their options", summary_of(header, options));
  detail::require_same_file(context, file.get());
  const auto sum_all = [&](const GaugeLayout& layout) {
    LinkSums mine;
    context.collectively(
        [&] { mine = detail::sum_links(*file, layout, context.rank(), context.size()); });
    LinkSums total;
    for (const LinkSums& part : detail::communicator_of(context).gather(mine)) {
      total.add(part);
    }
    return total;
  };
  const auto [layout, sums, verified, mismatches, boundary, warnings] =
      verify_gauge(*file, header, options, sum_all);
  return {.format = layout.format,
          .extents = layout.extents,
          .precision = layout.precision,
          .plaquette = sums.plaquette(layout),
          .link_trace = sums.link_trace(layout),
          .verified = verified,
          .mismatches = mismatches,
          .links = source_of(file, layout, Fit::exact),
          .tiled_links = source_of(file, layout, Fit::tiled),
          .boundary = boundary,
          .warnings = warnings};
}

} // namespace halograph
