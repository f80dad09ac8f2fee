#pragma once

#include "operators/io/checked_source.hpp"

namespace halograph::detail {

/// A Wilson operator's clover term as the caller gives it. All of it is collective.
class GivenClover {
public:
  /// Throws unless its blocks are Hermitian, and `precision` can hold them.
  GivenClover(const Lattice& lattice, const Source& clover, Precision precision);

  /// As each domain's `CloverBlocks`.
  void store_in(std::span<const Buffer> blocks, Precision precision) const;

private:
  CheckedSource checked_;
};

} // namespace halograph::detail
