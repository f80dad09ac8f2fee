#pragma once

// The steps that turn links Y and X into X^-1 Y and X^-1, a batch of sites at a time. X is inverted
// in f64, and the products are in the precision of the operator's vectors.

#include "codelets/dslash/coarse_dslash.hpp"
#include "codelets/even_odd/gauss_jordan.hpp"
#include "codelets/reduce/magnitude.hpp"
#include "fields/layout/link_layout.hpp"

#include <optional>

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

/// A batch's memory: each site's eight Y and its X^-1, column-major and by the slots of
/// `LinkLayout`, and then room to invert in.
template <class Real>
struct DenseSites {
  LinkBatch where;
  Complex<Real>* numbers;

  static constexpr std::size_t bytes(int n, int sites) {
    return static_cast<std::size_t>(sites) *
           (LinkLayout::slots * sizeof(Complex<Real>) * static_cast<std::size_t>(n * n) +
            sizeof(Scalar) * static_cast<std::size_t>(SquareMatrix::numbers(n)));
  }

  [[nodiscard]] constexpr Complex<Real>* matrix(std::int64_t site, int slot) const {
    return numbers + (site * LinkLayout::slots + slot) * where.n * where.n;
  }

  [[nodiscard]] constexpr Scalar* room(std::int64_t site) const {
    return static_cast<Scalar*>(static_cast<void*>(matrix(where.sites, 0))) +
           site * SquareMatrix::numbers(where.n);
  }
};

/// What has been found in one domain, as numbers that are only raised.
struct InverseFindings {
  Magnitude hop;
  Magnitude clover;
  std::array<std::uint64_t, 2> singular; ///< by parity, the complement of the first such site; or 0

  template <class Team>
  constexpr void note_singular(const LinkBatch& where, int site, Team team) {
    const int at = where.first_site + site;
    team.raise(singular[static_cast<std::size_t>(where.geometry.parity(at))],
               ~static_cast<std::uint64_t>(at));
  }
};

/// Results beyond this count as singular.
template <class Real>
constexpr double largest_result = std::numeric_limits<Real>::max() / 2;

/// Brings each Y to the batch, as the site multiplies by it.
template <class Stored>
struct UnpackLinks {
  using Real = RealFor<Stored>;
  static constexpr int parts = 4; ///< of a matrix, each an item

  DenseSites<Real> batch;
  Real step;
  Links links;
  Divisor n;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const LinkBatch& where = batch.where;
    const int site = item / parts / directions;
    const int leg = item / parts % directions;
    const int count = where.n * where.n / parts;
    const auto* from =
        links.on_leg<Complex<Stored>>(where.geometry, where.first_site + site, leg, leg);
    Complex<Real>* to = batch.matrix(site, leg);
    team.for_each(count, [&](int k) {
      const int i = item % parts * count + k;
      const Twin twin = Twin::of(i, n, 1); // the place in G U^+ G
      to[i] = links.mirrors(leg)
                  ? static_cast<Real>(twin.sign) * step * conj(convert<Real>(from[twin.entry]))
                  : step * convert<Real>(from[i]);
    });
  }
};

/// An item is a site. Where X is singular to working precision, its inverse becomes zero.
template <class Stored>
struct InvertSites {
  using Real = RealFor<Stored>;
  static constexpr bool uses_scratch = true;

  DenseSites<Real> batch;
  double step;
  Diagonal diagonal;
  Links links;
  InverseFindings* findings;
  bool fits; ///< whether a GPU's shared memory holds a matrix

  [[nodiscard]] constexpr std::size_t stash_bytes() const {
    return fits ? sizeof(Scalar) * static_cast<std::size_t>(SquareMatrix::numbers(batch.where.n))
                : 0;
  }

  template <class Team>
  constexpr void operator()(int site, Team team) const {
    if (fits) {
      invert(site, {team.stash(batch.room(site)), batch.where.n}, team);
    } else {
      invert(site, {batch.room(site), batch.where.n}, team);
    }
  }

private:
  template <class Team>
  constexpr void invert(int site, SquareMatrix x, Team team) const {
    const LinkBatch& where = batch.where;
    const int n = where.n;
    const Divisor by_n(n);
    const auto entry = [&](int i) -> Scalar& { return x.at(i % by_n, i / by_n); };
    const auto size_of = [](Scalar z) { return max_magnitude(max_magnitude(0.0, z.re), z.im); };
    const auto* from = links.own<Complex<Stored>>(where.first_site + site, LinkLayout::clover_slot);
    double size = 0;
    team.for_each(n * n, [&](int i) {
      Scalar value = step * convert<double>(from[i]);
      if (i % by_n == i / by_n) {
        value = value + Scalar{diagonal.mass, chirality(i / by_n, n) * diagonal.twist};
      }
      size += size_of(value) * (1.0 / n);
      entry(i) = value;
    });
    team.sync();
    x.invert(team);

    double inverse_size = 0;
    double largest = 0;
    team.for_each(n * n, [&](int i) {
      inverse_size += size_of(entry(i)) * (1.0 / n);
      largest = max_magnitude(largest, size_of(entry(i)));
    });
    const double condition = team.sum(size) * team.sum(inverse_size);
    largest = team.max(largest);
    const bool exists =
        condition * std::numeric_limits<Real>::epsilon() < 1 && largest <= largest_result<Real>;
    Complex<Real>* to = batch.matrix(site, LinkLayout::clover_slot);
    team.for_each(n * n,
                  [&](int i) { to[i] = exists ? convert<Real>(entry(i)) : Complex<Real>{}; });
    if (team.leads() && exists) {
      team.raise(findings->clover, std::bit_cast<Magnitude>(largest));
    } else if (team.leads()) {
      findings->note_singular(where, site, team);
    }
  }
};

/// Multiplies by X^-1, and finds the largest result. If it `stores`, those and X^-1 go to the
/// links. An item is some columns of one matrix, and a lane takes two of their rows.
template <class Stored>
struct MultiplyLinks {
  using Plain = RealFor<Stored>;
  static constexpr int columns = 6; ///< that a lane takes
  static constexpr int tiles = 4;   ///< of so many, in an item

  DenseSites<Plain> batch;
  bool stores;
  LinkScales largest;
  Links links;
  InverseFindings* findings;

  static constexpr int items_a_site(int n) {
    return LinkLayout::slots * divide_up(n, columns * tiles);
  }

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    using Thread = Team::template Thread<Plain>;
    const LinkBatch& where = batch.where;
    const int n = where.n;
    const int site = item / items_a_site(n);
    const int leg = item % items_a_site(n) % LinkLayout::slots;
    const int begin = item % items_a_site(n) / LinkLayout::slots * columns * tiles;
    const int end = std::min(begin + columns * tiles, n);
    const Complex<Plain>* inverse = batch.matrix(site, LinkLayout::clover_slot);
    auto* to = links.on_leg<Complex<Stored>>(where.geometry, where.first_site + site, leg, leg);
    if (leg == LinkLayout::clover_slot) {
      team.for_each(stores ? (end - begin) * n : 0, [&](int i) {
        to[begin * n + i] =
            encode<Stored>(inverse[begin * n + i], static_cast<Plain>(largest.clover));
      });
      return;
    }

    const int runs = divide_up(n / 2, Thread::width); // of a column
    Plain size = 0;
    team.for_each(runs * divide_up(end - begin, columns), [&](int i) {
      const int row = i % runs * 2 * Thread::width;
      const int first = begin + i / runs * columns;
      const auto sums = multiply<Thread>(inverse, batch.matrix(site, leg), row, first);
      unrolled<columns>([&](auto j) {
        Thread::visit(sums[j], [&](int lane, const std::array<Complex<Plain>, 2>& pair) {
          for (int k = 0; k < 2 && row + 2 * lane < n && first + j < end; ++k) {
            const Plain own = max_magnitude(max_magnitude(Plain{}, pair[k].re), pair[k].im);
            size = max_magnitude(size, own);
            if (stores) {
              to[(first + j) * n + row + 2 * lane + k] =
                  own <= largest_result<Plain>
                      ? encode<Stored>(pair[k], static_cast<Plain>(largest.hop))
                      : Complex<Stored>{};
            }
          }
        });
      });
    });
    const double found = team.max(size);
    if (team.leads() && found <= largest_result<Plain>) {
      team.raise(findings->hop, std::bit_cast<Magnitude>(found));
    } else if (team.leads()) {
      findings->note_singular(where, site, team);
    }
  }

private:
  /// Rows and columns past the last repeat it.
  template <class Thread>
  constexpr auto multiply(const Complex<Plain>* inverse, const Complex<Plain>* y, int row,
                          int first) const {
    using Real = Thread::Real;
    const int n = batch.where.n;
    const auto rows = each_lane<Thread>([&](int lane) { return std::min(row + 2 * lane, n - 2); });
    const auto column = [&](int k) {
      return Thread::template read<2>(
          each_lane<Thread>([&](int lane) { return inverse + k * n + rows[lane]; }));
    };
    std::array<std::array<Complex<Real>, 2>, columns> sums{};
    for (int k = 0; k < n; k += 2) {
      const auto a = column(k);
      const auto b = column(k + 1);
      unrolled<columns>([&](auto j) {
        const Pair<Plain> by = *static_cast<const Pair<Plain>*>(
            static_cast<const void*>(y + std::min(first + j, n - 1) * n + k));
        for (int r = 0; r < 2; ++r) {
          sums[j][r] = multiply_add(Thread::in_lanes(by.second), b[r],
                                    multiply_add(Thread::in_lanes(by.first), a[r], sums[j][r]));
        }
      });
    }
    return sums;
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

/// Of a `DenseSites`.
std::size_t dense_bytes(Precision links, int n, int sites);

/// What the three steps share. `links` are the plain ones for the first two.
struct LinkStep {
  LinkBatch where;
  Buffer batch;
  LinkBuffers links;
  Buffer findings;
};

Codelet unpack_links_codelet(const LinkStep& step, double hop_step);
Codelet invert_sites_codelet(const LinkStep& step, double clover_step, const Diagonal& diagonal);

/// With no `largest`, it stores nothing.
Codelet multiply_links_codelet(const LinkStep& step, const std::optional<LinkScales>& largest);

Codelet copy_face_codelet(const FaceMatrices& face, const LinkBuffers& field, const Buffer& message,
                          bool to_message);

} // namespace halograph::detail
