#pragma once

// Moves values between arrays (fields/layout/array_view.hpp) and the fields' own order, a chunk of
// consecutive sites at a time.

#include "codelets/launch/vector_part.hpp"
#include "codelets/reorder/chunk.hpp"

namespace halograph::detail {

/// One row of one of the matrices in a chunk of links or clover terms.
struct MatrixRow {
  int i; ///< the chunk's site
  int slot;
  int row;
  int first_entry;

  static constexpr MatrixRow of(int item, Divisor n, Divisor matrices) {
    const int given = item / n % matrices;
    return {.i = item / n / matrices,
            .slot = matrices.value() == 1 ? LinkLayout::clover_slot : given,
            .row = item % n,
            .first_entry = (given * n.value() + item % n) * n.value()};
  }
};

/// Stores links or clover terms as `LinkLayout` says. An item is a `MatrixRow`. Symmetric links
/// take the mean of each entry and its twin's image.
///
/// The links of the last slice in a cut dimension also go to the domain's own ghost zone, from
/// where a shift takes them to the neighbour's.
template <class Stored>
struct StoreLinks {
  Chunk chunk;
  Links links;
  double largest;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const MatrixRow at = MatrixRow::of(item, chunk.n, chunk.matrices);
    const int site = chunk.first_site + at.i;
    const int n = chunk.n.value();
    if (links.mirrors(at.slot)) {
      return;
    }
    const int mu = dimension_of(at.slot);
    const bool shared = at.slot != LinkLayout::clover_slot && links.layout.zone_size(mu) > 0 &&
                        chunk.domain.on_face(site, dimensions + mu);
    auto* own = links.own<Complex<Stored>>(site, at.slot);
    auto* ghost =
        shared ? links.ghost<Complex<Stored>>(chunk.domain.face_place(site, mu), at.slot) : own;
    const auto value = chunk.values(at.i);
    team.for_each(n, [&](int column) {
      Scalar entry = value(at.first_entry + column);
      if (links.is_symmetric()) {
        const Twin twin = chunk.twin(at.first_entry + column);
        entry = 0.5 * entry + 0.5 * twin.image(value(twin.entry));
      }
      const bool adjoint = at.slot < dimensions;
      const int to = adjoint ? at.row * n + column : column * n + at.row;
      own[to] = ghost[to] = encode<Stored>(adjoint ? conj(entry) : entry, largest);
    });
  }
};

/// The inverse, which gives all eight links of a symmetric operator too.
template <class Stored>
struct LoadLinks {
  Chunk chunk;
  Links links;
  double step; ///< what a stored 1 stands for
  double mass; ///< that the diagonal gains

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const MatrixRow at = MatrixRow::of(item, chunk.n, chunk.matrices);
    const int n = chunk.n.value();
    const bool mirrored = links.mirrors(at.slot);
    const bool adjoint = at.slot < dimensions && !mirrored;
    const auto* own = links.own<Complex<Stored>>(chunk.first_site + at.i, at.slot);
    const std::int64_t place = chunk.place(at.i);
    team.for_each(n, [&](int column) {
      const Scalar entry =
          convert<double>(own[adjoint ? at.row * n + column : column * n + at.row]);
      const int sign = mirrored ? chirality(at.row, n) * chirality(column, n) : 1;
      chunk.array.write(place, at.first_entry + column,
                        sign * step * (adjoint ? conj(entry) : entry) +
                            Scalar{column == at.row ? mass : 0, 0});
    });
  }
};

/// One source of a domain's part of a vector.
template <class Real>
struct SourceSites {
  VectorSites<Complex<Real>> vector;
  int source;

  /// Null if it does not hold the parity of the chunk's site `i`.
  [[nodiscard]] constexpr Complex<Real>* find(const Chunk& chunk, int i) const {
    const int site = chunk.first_site + i;
    const Parity parity = chunk.domain.parity(site);
    const bool is_held = vector.held == Parity::both || vector.held == parity;
    return is_held ? vector.find(chunk.domain, site, parity, source) : nullptr;
  }
};

/// An item is a site.
template <class Real>
struct StoreVector {
  Chunk chunk;
  SourceSites<Real> sites;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    if (Complex<Real>* to = sites.find(chunk, item); to != nullptr) {
      const auto value = chunk.values(item);
      team.for_each(chunk.per_site, [&](int i) { to[i] = convert<Real>(value(i)); });
    }
  }
};

/// The inverse. An array in lexicographic order gets zeros for a parity that the vector lacks.
template <class Real>
struct LoadVector {
  Chunk chunk;
  SourceSites<Real> sites;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const Complex<Real>* from = sites.find(chunk, item);
    if (from != nullptr || !chunk.array.by_parity) {
      const std::int64_t place = chunk.place(item);
      team.for_each(chunk.per_site, [&](int i) {
        chunk.array.write(place, i, from != nullptr ? convert<double>(from[i]) : Scalar{});
      });
    }
  }
};

/// Copies, bit for bit, a stretch of what is to be the next rank's ghost zone `direction`. An item
/// is a matrix.
template <class Stored>
struct CopyLastSlice {
  ArrayView array;
  Geometry rank; ///< its sites
  int direction;
  int first;
  Stored* message;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int mu = dimension_of(direction);
    const int half = rank.face_places(mu, Parity::even);
    const int site = rank.face_site((first + item) % half, dimensions + mu,
                                    static_cast<Parity>((first + item) / half));
    const int size = array.part_size.value();
    const auto* from = array.find<Stored>(array.place(rank, site), direction * size);
    Stored* to = message + std::int64_t{2} * item * size;
    team.for_each(2 * size, [&](int i) { to[i] = from[i]; });
  }
};

/// `largest` is the real or imaginary part that fixed point stores at full scale.
Codelet store_links_codelet(const StagedChunk& from, const LinkBuffers& to, double largest);
Codelet load_links_codelet(const StagedChunk& to, const LinkBuffers& from, double step,
                           double mass);
Codelet store_vector_codelet(const StagedChunk& from, const Buffer& to, const VectorShape& shape,
                             int source);
Codelet load_vector_codelet(const StagedChunk& to, const Buffer& from, const VectorShape& shape,
                            int source);

/// Fills `message`, from the zone's matrix `first` on.
Codelet copy_last_slice_codelet(const Buffer& message, const ArrayView& array, const Geometry& rank,
                                int direction, int first);

} // namespace halograph::detail
