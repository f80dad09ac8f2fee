#pragma once

#include <cstdint>

namespace halograph::detail {

enum class Change : std::uint8_t { diagonal, kappa, links };

/// How often an operator has changed.
struct Changes {
  std::int64_t all = 0;
  std::int64_t beyond_diagonal = 0; ///< those that did more than add a `Diagonal`
  std::int64_t links = 0;
};

} // namespace halograph::detail
