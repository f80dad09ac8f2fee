#pragma once

// A gauge field for the caller, such as a `GaugeFile`'s `links`.

#include <halograph/fields/lattice.hpp>
#include <halograph/fields/source.hpp>

#include <filesystem>

namespace halograph {

/// Writes U_mu(x) of the rank's sites to the caller's array, as `FineOperator::set_links` would
/// take it from there. It treats the array as `export_vector` does, and returns its `largest`.
double export_links(const Lattice& lattice, const Source& links, void* data,
                    const ArrayFormat& format = {});

/// Writes them as complex128, of shape (T, Z, Y, X, 4, 3, 3). Each rank writes its own sites, and
/// the file appears whole or not at all.
void save_links(const Lattice& lattice, const Source& links, const std::filesystem::path& path);

} // namespace halograph
