#pragma once

#include "fields/io/gauge/layout.hpp"

namespace halograph::detail {

/// Tells the format by the first bytes, and puts the likelier of two readings first. It allocates
/// nothing by what the header claims. Throws `InvalidArgument`.
GaugeHeader read_gauge_header(const File& file, const std::optional<Extents>& extents = {});

// These give nothing unless `start`, the file's first bytes, is that of their format.

std::optional<GaugeHeader> nersc_header(const File& file, std::string_view start);
std::optional<GaugeHeader> lime_header(const File& file, std::string_view start,
                                       const std::optional<Extents>& given);
std::optional<GaugeHeader> milc_header(const File& file, std::string_view start);
/// openQCD and DDalphaAMG, which have no magic number.
std::optional<GaugeHeader> bare_header(const File& file, std::string_view start);

} // namespace halograph::detail
