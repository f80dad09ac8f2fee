#pragma once

// Columns of a coarse operator's matrices, as the sources of coarse vectors.

#include "codelets/launch/team.hpp"
#include "codelets/launch/vector_part.hpp"

namespace halograph::detail {

/// The columns of the unit matrix from `first` on, at every site. An item is a site.
template <class Real>
struct UnitColumns {
  Geometry geometry;
  int first;
  VectorSites<Complex<Real>> columns;

  template <class Team>
  constexpr void operator()(int site, Team team) const {
    for (int source = 0; source < columns.sources; ++source) {
      Complex<Real>* column = columns.find(geometry, site, geometry.parity(site), source);
      team.for_each(columns.per_site, [&](int i) {
        column[i] = {static_cast<Real>(i == first + source ? 1 : 0), 0};
      });
    }
  }
};

/// Where some columns of M go, in an array of row-major matrices.
struct ColumnPlace {
  int first;    ///< column
  int matrices; ///< a site
  int matrix;
  int sign;
  bool mirrored; ///< it takes G M G
  bool adjoint;  ///< it takes M^+
};

/// Adds the columns to the array. An item is a site.
template <class Real>
struct AddColumns {
  Geometry geometry;
  ColumnPlace place;
  VectorSites<const Complex<Real>> columns;
  Complex<Real>* array;

  template <class Team>
  constexpr void operator()(int site, Team team) const {
    const int n = columns.per_site;
    Complex<Real>* matrix = array + (std::int64_t{site} * place.matrices + place.matrix) * n * n;
    const Divisor sources(columns.sources);
    team.for_each(n * columns.sources, [&](int i) {
      const int row = i / sources;
      const int column = place.first + i % sources;
      const int sign = place.sign * (place.mirrored ? chirality(row, n) * chirality(column, n) : 1);
      const Complex<Real> value =
          static_cast<Real>(sign) *
          columns.find(geometry, site, geometry.parity(site), i % sources)[row];
      Complex<Real>& entry = matrix[place.adjoint ? column * n + row : row * n + column];
      entry = entry + (place.adjoint ? conj(value) : value);
    });
  }
};

Codelet unit_columns_codelet(const Geometry& geometry, int first, const VectorPart& columns);
Codelet add_columns_codelet(const Geometry& geometry, const ColumnPlace& place,
                            const VectorPart& columns, const Buffer& array);

} // namespace halograph::detail
