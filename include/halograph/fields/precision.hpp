#pragma once

#include <string_view>

namespace halograph {

/// How real numbers are stored. `i16` and `i8` are fixed point, for links and halos only.
enum class Precision { f64, f32, i16, i8 };

constexpr std::string_view to_string(Precision precision) {
  switch (precision) {
  case Precision::f64: return "f64";
  case Precision::f32: return "f32";
  case Precision::i16: return "i16";
  case Precision::i8: return "i8";
  }
  return "unknown";
}

/// The size of one complex number.
constexpr int complex_bytes(Precision precision) {
  switch (precision) {
  case Precision::f64: return 16;
  case Precision::f32: return 8;
  case Precision::i16: return 4;
  case Precision::i8: return 2;
  }
  return 0;
}

} // namespace halograph
