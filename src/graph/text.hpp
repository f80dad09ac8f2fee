#pragma once

#include <halograph/graph/error.hpp>

#include <sstream>
#include <string>

namespace halograph::detail {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Throws `InvalidArgument` with the joined `message` unless `condition` holds.
template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) {
    throw InvalidArgument(concat(message...));
  }
}

/// The numbers of `values` with `separator` between them.
template <class Values>
std::string join(const Values& values, const char* separator) {
  std::string text;
  for (const auto& value : values) {
    text += (text.empty() ? "" : separator) + std::to_string(value);
  }
  return text;
}

} // namespace halograph::detail
