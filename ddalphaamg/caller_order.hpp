#pragma once

#include <DDalphaAMG.h>
#include <halograph/fields/vector.hpp>

#include <functional>
#include <vector>

namespace halograph::ddalphaamg {

/// Moves fields between the caller's arrays and the device, through one page-locked buffer. It
/// follows the index functions, and changes the basis of spins. The lattice has one domain a rank.
class CallerOrder {
public:
  /// Collective.
  explicit CallerOrder(const Lattice& lattice);

  /// Asks where the caller keeps each spinor, for the next two.
  void locate_spinors(const DDalphaAMG_parameters& parameters);
  void read(const Vector& to, const double* from) const;
  void write(double* to, const Vector& from) const;

  /// A device buffer with the links in lexicographic order.
  [[nodiscard]] Buffer links(const double* from, const DDalphaAMG_parameters& parameters) const;

private:
  /// Calls `visit` with each site's lexicographic index and its coordinates, on this thread.
  template <class Visit>
  void for_each_site(Visit visit) const;

  /// Calls `work` for each of so many items, on several of the rank's cores if they are many.
  template <class Work>
  void in_parallel(std::size_t items, Work work) const;

  Lattice lattice_;
  Buffer staging_;
  std::span<double> staged_;
  std::vector<std::int64_t> offsets_; ///< in a vector's own order: the even sites, and then the odd
};

} // namespace halograph::ddalphaamg
