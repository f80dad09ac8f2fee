#pragma once

// What the library knows of a `Lattice` beyond its public interface. A `domain` counts this rank's.

#include "fields/geometry/decomposition.hpp"
#include "graph/util/merge.hpp"

#include <halograph/fields/lattice.hpp>
#include <halograph/graph/buffer.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace halograph::detail {

/// One of which every rank has a whole copy, as one domain. All ranks do the same work on theirs,
/// and it sends no message. It is for operators and solvers, and not for files. Collective.
Lattice replicated_lattice(const Context& context, const Extents& extents);
bool is_replicated(const Lattice& lattice);

/// For a decision by sums on `lattice`. On a replicated one, ranks with unlike processors round
/// differently, and must still take the same branch. Collective.
bool on_any_rank(const Lattice& lattice, bool holds);

/// With the grid, the ranks and the halos of `other`. Collective.
Lattice lattice_like(const Lattice& other, const Extents& extents);

const Decomposition& decomposition_of(const Lattice& lattice);

/// This rank's.
const std::vector<Domain>& domains_of(const Lattice& lattice);

/// The dimensions whose boundary hops go through a halo: the split ones, or with self-halo all.
Dimensions cut_of(const Lattice& lattice);

/// How many each rank has; 1 on the CPU backend.
int gpu_count(const Lattice& lattice);

/// Which of them has a domain, on this or any rank.
int gpu_of(const Lattice& lattice, std::size_t domain);

/// Device memory beside a domain's fields, or a slot for it. Not collective.
Buffer buffer_for(const Lattice& lattice, std::size_t domain, std::size_t bytes);
Buffer slot_for(const Lattice& lattice, std::size_t domain, std::size_t bytes);

/// One for each domain. Collective.
std::vector<Buffer> buffers_for(const Lattice& lattice, std::size_t bytes);

/// A buffer that all programs on this lattice share, so that recording seldom allocates. Its
/// contents last only from one node to the next few. `purpose` is a literal. Not collective.
Buffer scratch_of(const Lattice& lattice, std::string_view purpose, std::size_t bytes,
                  Memory memory = Memory::device, std::optional<std::size_t> domain = std::nullopt);

/// Every rank's `mine`, in rank order or merged. See `AllGather`.
Buffer record_all_gather(Program& program, const Lattice& lattice, const Buffer& mine, Merge merge,
                         const Buffer& guard = {});

/// Up to so many domains, a reduction adds their sums in the grid's order. Past that, ranks merge
/// them along a tree, in a form whose bits depend on no order.
constexpr std::int64_t few_domains = 32;

/// For each domain, in the grid's lexicographic order, its place among all ranks' domains laid end
/// to end; as 32-bit integers on the device. Empty past `few_domains`.
const Buffer& domain_order(const Lattice& lattice);

} // namespace halograph::detail
