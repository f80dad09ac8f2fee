#pragma once

#include <halograph/graph/error.hpp>

#include <array>
#include <charconv>
#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>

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

/// The shortest text that reads back as `value`.
inline std::string exact_text(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

/// A hash that is the same in every process and build (FNV-1a).
constexpr std::uint64_t digest(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char c : text) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  }
  return hash;
}

} // namespace halograph::detail
