#pragma once

#include <halograph/graph/error.hpp>

#include <string>

namespace halograph::ddalphaamg {

inline void require(bool condition, const std::string& message) {
  if (!condition) {
    throw InvalidArgument(message);
  }
}

} // namespace halograph::ddalphaamg
