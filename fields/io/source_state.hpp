#pragma once

#include "fields/io/file.hpp"
#include "fields/io/npy_format.hpp"
#include "fields/layout/formats.hpp"

#include <halograph/fields/lattice.hpp>
#include <halograph/fields/source.hpp>
#include <halograph/graph/buffer.hpp>

#include <functional>
#include <optional>
#include <string>
#include <variant>

namespace halograph::detail {

/// It is checked once the field is known.
struct GivenArray {
  const void* data;
  ArrayFormat format;
  std::optional<std::size_t> numbers = {}; ///< if the caller has said
};

/// Checks that the values fit a field with `site` at each site, and gives their reader.
using Opener = std::function<Source::Reader(const Lattice& lattice, const Shape& site)>;

/// The library's own values: for each domain a device buffer of its sites, in lexicographic order.
struct DomainArrays {
  std::vector<Buffer> buffers;
  Precision precision;
};

/// What a `Source` refers to.
struct SourceState {
  std::string name; ///< or empty, to go by the argument's
  std::variant<Noise, Opener, GivenArray, DomainArrays> values;
  std::shared_ptr<const File> file = {}; ///< if they are in one, which is still to be compared
};

inline Source make_source(const SourceState& state) {
  return Internals::make<Source>(state);
}

inline const SourceState& state_of(const Source& source) {
  return Internals::of(source);
}

} // namespace halograph::detail
