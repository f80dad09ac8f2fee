#pragma once

#include "fields/npy_format.hpp"

#include <halograph/fields/lattice.hpp>
#include <halograph/fields/source.hpp>

#include <functional>
#include <string>
#include <variant>

namespace halograph::detail {

struct Noise {
  std::uint32_t seed;
  double amplitude;
  bool symmetric = false;
};

/// Checks that the values fit a field with `site` at each site, and gives their reader.
using Opener = std::function<Source::Reader(const Lattice& lattice, const Shape& site)>;

/// What a `Source` refers to.
struct SourceState {
  std::string name;
  std::variant<Noise, Opener> values;
};

} // namespace halograph::detail
