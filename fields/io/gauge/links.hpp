#pragma once

// From a file's links to U_mu(x) for mu = x, y, z, t, as 3 x 3 matrices of doubles.

#include "fields/io/gauge/layout.hpp"
#include "fields/io/gauge/site_window.hpp"

namespace halograph::detail {

using GaugeNumber = std::complex<double>;

/// Is shown a site as it is stored.
using SiteWatcher = std::function<void(const Extents& at, std::span<const std::byte> bytes)>;

/// `values` has room for the window's sites. `watch` is not called for openQCD, which does not
/// store a site in one place.
void read_links(const File& file, const GaugeLayout& layout, const SiteWindow& window,
                std::span<GaugeNumber> values, const SiteWatcher& watch = {});

/// The sites of any box of the field that repeats the file's in all directions.
void read_tiled_links(const File& file, const GaugeLayout& layout, const Box& box,
                      std::span<GaugeNumber> values);

} // namespace halograph::detail
