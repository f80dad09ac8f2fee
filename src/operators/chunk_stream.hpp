#pragma once

#include "codelets/reorder.hpp"
#include "fields/source_state.hpp"

#include <functional>

namespace halograph::detail {

/// Walks a rank's sites in chunks that pass through one small host buffer, so that filling or
/// reading a field needs no second copy of it on the host and nothing more on the GPU.
class Chunker {
public:
  using Visit = std::function<void(std::size_t domain, const Box& box, const StagedChunk& chunk)>;

  /// Without `staged`, the chunks have no host buffer. Not collective.
  Chunker(const Lattice& lattice, const Shape& site, bool staged);

  void for_each(const Visit& visit) const;

  /// The staged values of a chunk. No work may be pending on them.
  [[nodiscard]] static std::span<std::complex<double>> values(const StagedChunk& chunk);

private:
  Lattice lattice_;
  int per_site_ = 1;
  std::int64_t max_sites_;
  Buffer staging_;
};

/// A source that has been read once and found fit for a field.
class CheckedSource {
public:
  using Consumer = std::function<Codelet(std::size_t domain, const StagedChunk& chunk)>;

  using Inspector = std::function<void(const Box& box, std::span<const std::complex<double>>)>;

  /// Throws on all ranks for a wrong shape, or a value that `precision` cannot hold. `inspect` sees
  /// the rank's values, unless they are random.
  CheckedSource(const Source& source, const Lattice& lattice, const Shape& site,
                Precision precision, const Inspector& inspect = {});

  /// The largest real or imaginary part on any rank.
  [[nodiscard]] double largest() const { return largest_; }

  /// Runs the codelet that `consumer` gives for each chunk. Collective.
  void feed(const Consumer& consumer) const;

private:
  [[nodiscard]] double scan_values(const Inspector& inspect) const;
  [[nodiscard]] double scan_noise() const;
  void feed_locally(const Consumer& consumer) const;

  Source source_;
  Lattice lattice_;
  Shape site_;
  Source::Reader reader_; ///< empty for random values
  double largest_ = 0;
};

} // namespace halograph::detail
