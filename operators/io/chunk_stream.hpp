#pragma once

// Walks a rank's sites in chunks. Values that kernels cannot reach pass through one small host
// buffer, so that filling or reading a field needs no second copy of it. Nothing here is
// collective.

#include "codelets/reorder/chunk.hpp"
#include "fields/io/npy_file.hpp"
#include "fields/io/source_state.hpp"
#include "fields/storage/caller_array.hpp"

#include <halograph/fields/vector.hpp>

#include <complex>
#include <functional>

namespace halograph::detail {

/// Gives the codelet that reads a chunk's values, or writes them.
using ChunkWork = std::function<Codelet(std::size_t domain, const StagedChunk& chunk)>;

/// Whether values go into the library, or out of it.
enum class Flow : bool { in, out };

void stream_noise(const Lattice& lattice, SiteShape site, const Noise& noise,
                  const ChunkWork& work);

/// Zeros for `count` matrices a site, for vectors of `shape`. Collective.
DomainArrays new_matrices(const Lattice& lattice, const VectorShape& shape, int count);

void stream_buffers(const Lattice& lattice, SiteShape site, const DomainArrays& arrays,
                    const ChunkWork& work);

/// `visit` writes the values of each box before `work` has them, or reads them after.
void stream_values(const Lattice& lattice, SiteShape site, Flow flow,
                   const std::function<void(const Box&, std::span<std::complex<double>>)>& visit,
                   const ChunkWork& work);

/// Gives `sink` each run of sites that `work` writes, with the place of its first number in that
/// `layer` of an array over `whole`.
void stream_runs(
    const Lattice& lattice, SiteShape site, const Box& whole, std::int64_t layer,
    const std::function<void(std::int64_t, std::span<const std::complex<double>>)>& sink,
    const ChunkWork& work);

/// Puts what `work` writes into a file: as that `layer`, if the array has an axis in front.
void write_sites(const NpyWriter& writer, const Lattice& lattice, SiteShape site,
                 const ChunkWork& work, std::int64_t layer = 0);

/// With an array on a GPU, the work is only put in the caller's order, and not waited for.
void stream_array(const CallerArray& array, int source, Flow flow, const ChunkWork& work);

} // namespace halograph::detail
