#pragma once

#include <cstdint>

namespace halograph::detail {

/// What a node has to do with other ranks.
enum class Contact : std::uint8_t {
  none,
  sends, ///< another rank waits for it
  waits  ///< it holds its device until another rank has sent
};

} // namespace halograph::detail
