#pragma once

#include <halograph/graph/error.hpp>

#include <string>

namespace halograph::ddalphaamg {

inline void require(bool condition, const std::string& message) {
  if (!condition) {
    throw InvalidArgument(message);
  }
}

template <class T>
T* non_null(T* pointer, const std::string& name) {
  require(pointer != nullptr, name + " is null");
  return pointer;
}

} // namespace halograph::ddalphaamg
