#pragma once

#include "codelets/fine/gauge.hpp"

#include <halograph/fields/lattice.hpp>
#include <halograph/fields/source.hpp>

#include <vector>

namespace halograph::detail {

/// A gauge field as codelets/fine/gauge.hpp lays it out, for an operator to make its own fields
/// from.
class PaddedGauge {
public:
  /// Checks that `precision` can hold the links, and gives them their signs. Errors call an array
  /// `argument`. Collective.
  PaddedGauge(const Lattice& lattice, std::string_view argument, const Source& links,
              Precision precision, const LinkSigns& signs);

  [[nodiscard]] const PaddedPart& part(std::size_t domain) const { return parts_[domain]; }

  /// The mean of Re tr / 3, for links of one hop. Collective.
  [[nodiscard]] double plaquette(const Lattice& lattice) const;

private:
  /// Fills the padding on the side opposite `direction`.
  void shift(const Lattice& lattice, int direction) const;

  std::vector<PaddedPart> parts_;
};

} // namespace halograph::detail
