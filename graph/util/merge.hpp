#pragma once

#include <cstddef>
#include <span>

namespace halograph::detail {

/// Combines `other` into `total`. The bits must not depend on the order or grouping of the terms.
using Merge = void (*)(std::span<std::byte> total, std::span<const std::byte> other);

/// The `Merge` of arrays of a type with a member `merge`.
template <class Term>
void merge_terms(std::span<std::byte> total, std::span<const std::byte> other) {
  auto* totals = static_cast<Term*>(static_cast<void*>(total.data()));
  const auto* others = static_cast<const Term*>(static_cast<const void*>(other.data()));
  for (std::size_t i = 0; i < total.size() / sizeof(Term); ++i) {
    totals[i].merge(others[i]);
  }
}

} // namespace halograph::detail
