#pragma once

#include "operators/chunk_stream.hpp"

#include <limits>
#include <optional>

namespace halograph::detail {

/// Looks for the first link or clover term that is not that of a symmetric operator. `Symmetry`
/// states the test.
class SymmetryCheck {
public:
  /// For a source of 8 `matrices` a site, or of 1.
  SymmetryCheck(Lattice lattice, int n, Precision precision, int matrices);

  void inspect(const Box& box, std::span<const std::complex<double>> values);

  /// What is wrong with `source`, if its values have all been inspected or are random. Collective.
  [[nodiscard]] std::optional<std::string> flaw(const Source& source) const;

private:
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] bool passes(std::span<const std::complex<double>> site, int matrix) const;

  Lattice lattice_;
  Divisor n_;
  double tolerance_;
  int matrices_;
  std::int64_t first_ = none; ///< 4 times the global site, plus mu
};

} // namespace halograph::detail
