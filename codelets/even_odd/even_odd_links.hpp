#pragma once

// The steps around batch_invert.hpp that turn links Y and X into X^-1 Y and X^-1, a batch of sites
// at a time.

#include "codelets/even_odd/batch_invert.hpp"
#include "codelets/reduce/magnitude.hpp"
#include "fields/layout/link_layout.hpp"

namespace halograph::detail {

/// Some consecutive sites of a domain.
struct LinkBatch {
  Geometry geometry;
  int n;
  Precision precision;
  int first_site;
  int sites;
};

/// What each kind of matrix is scaled by on its way between a link field and a batch.
struct LinkScales {
  double hop;
  double clover;
};

/// An item is one matrix: site * 9 + leg.
template <class Stored>
struct UnpackLinks {
  LinkBatch where;
  LinkScales steps;
  double twist;
  Links links;
  DenseBatch batch;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int site = item / LinkLayout::slots;
    const int leg = item % LinkLayout::slots;
    const int n = where.n;
    const bool clover = leg == LinkLayout::clover_slot;
    auto* matrix = links.on_leg<Complex<Stored>>(where.geometry, where.first_site + site, leg, leg);
    Scalar* to = batch.given(site, leg);
    const Divisor by_n(n);
    double size = 0;
    team.for_each(n * n, [&](int i) {
      const Twin twin = Twin::of(i, by_n, 1); // the place in G U^+ G
      Scalar value = links.mirrors(leg) ? twin.image(convert<double>(matrix[twin.entry]))
                                        : convert<double>(matrix[i]);
      value = (clover ? steps.clover : steps.hop) * value;
      if (clover && i % (n + 1) == 0) {
        value.im += 2 * i < n * n ? twist : -twist;
      }
      size += max_magnitude(max_magnitude(0.0, value.re), value.im) / n;
      to[i] = value;
    });
    size = team.sum(size);
    if (clover && team.leads()) {
      batch.sizes[site] = size;
      batch.to_invert[site] = to;
      batch.inverses[site] = batch.result(site, leg);
    }
  }
};

/// What `InspectInverses` has found in one domain, as numbers that it only raises.
struct InverseFindings {
  Magnitude hop;
  Magnitude clover;
  std::array<std::uint64_t, 2> singular; ///< by parity, the complement of the first such site; or 0
};

/// An item is one site. Where X is singular to working precision, the results become zero.
struct InspectInverses {
  LinkBatch where;
  DenseBatch batch;
  InverseFindings* findings;

  template <class Team>
  constexpr void operator()(int site, Team team) const {
    const bool wide = where.precision == Precision::f64;
    const double epsilon = wide ? 0x1p-52 : 0x1p-23;
    const double range = wide ? std::numeric_limits<double>::max() : 0x1p127;
    const int entries = where.n * where.n;
    Scalar* results = batch.result(site, 0);
    const Scalar* inverse = batch.result(site, LinkLayout::clover_slot);
    double size = 0;
    double clover = 0;
    double hop = 0;
    team.for_each(entries, [&](int i) {
      const double entry = max_magnitude(max_magnitude(0.0, inverse[i].re), inverse[i].im);
      size += entry / where.n;
      clover = max_magnitude(clover, entry);
    });
    team.for_each(directions * entries, [&](int i) {
      hop = max_magnitude(max_magnitude(hop, results[i].re), results[i].im);
    });
    const double condition = team.sum(size) * batch.sizes[site];
    clover = team.max(clover);
    hop = team.max(hop);
    if (batch.failures[site] == 0 && condition * epsilon < 1 && clover <= range && hop <= range) {
      if (team.leads()) {
        team.raise(findings->hop, std::bit_cast<Magnitude>(hop));
        team.raise(findings->clover, std::bit_cast<Magnitude>(clover));
      }
      return;
    }
    team.sync();
    team.for_each(LinkLayout::slots * entries, [&](int i) { results[i] = {}; });
    if (team.leads()) {
      const int at = where.first_site + site;
      team.raise(findings->singular[static_cast<std::size_t>(where.geometry.parity(at))],
                 ~static_cast<std::uint64_t>(at));
    }
  }
};

/// An item is one matrix, as in `UnpackLinks`.
template <class Stored>
struct PackLinks {
  LinkBatch where;
  LinkScales largest;
  DenseBatch batch;
  Links links;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int site = item / LinkLayout::slots;
    const int leg = item % LinkLayout::slots;
    const int entries = where.n * where.n;
    auto* matrix = links.on_leg<Complex<Stored>>(where.geometry, where.first_site + site, leg, leg);
    const double scale = leg == LinkLayout::clover_slot ? largest.clover : largest.hop;
    team.for_each(entries,
                  [&](int i) { matrix[i] = encode<Stored>(batch.result(site, leg)[i], scale); });
  }
};

/// The matrices of one slot on some places of a domain's last slice, or of its ghost zone.
struct FaceMatrices {
  Geometry geometry;
  int slot;
  bool in_ghost_zone;
  int first_place;
  int words; ///< of a matrix
};

/// Copies such matrices to a message, or from one. An item is one matrix.
struct CopyFaceMatrices {
  FaceMatrices face;
  bool to_message;
  Links links;
  std::uint64_t* message;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int place = face.first_place + item;
    const int last =
        face.geometry.face_site(place, dimensions + dimension_of(face.slot), Parity::both);
    std::uint64_t* stored = face.in_ghost_zone ? links.ghost<std::uint64_t>(place, face.slot)
                                               : links.own<std::uint64_t>(last, face.slot);
    std::uint64_t* sent = message + std::int64_t{item} * face.words;
    team.for_each(face.words, [&](int i) {
      (to_message ? sent : stored)[i] = (to_message ? stored : sent)[i];
    });
  }
};

Codelet unpack_links_codelet(const Buffer& batch, const LinkBatch& where, const LinkBuffers& field,
                             const LinkScales& steps, double twist);
Codelet inspect_inverses_codelet(const Buffer& batch, const LinkBatch& where,
                                 const Buffer& findings);
Codelet pack_links_codelet(const Buffer& batch, const LinkBatch& where, const LinkBuffers& field,
                           const LinkScales& largest);
Codelet copy_face_codelet(const FaceMatrices& face, const LinkBuffers& field, const Buffer& message,
                          bool to_message);

} // namespace halograph::detail
