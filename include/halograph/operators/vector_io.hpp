#pragma once

// In lexicographic order, values are for all sites. A vector of one parity ignores the other on the
// way in, and gives zeros for it on the way out.

#include <halograph/fields/source.hpp>
#include <halograph/fields/vector.hpp>

#include <complex>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace halograph {
namespace detail {
class NpyWriter;
}

/// One for each of the vector's sources. All are checked whole before the vector changes.
void fill(const Vector& vector, const Source& source);
void fill(const Vector& vector, std::span<const Source> sources);

/// Sets number `index` of one source at the global coordinates `site`, which the vector must hold.
/// All ranks may call it, and the one with that site writes.
void set_value(const Vector& vector, const Extents& site, int index, std::complex<double> value,
               int source = 0);

/// Copy between a vector and the caller's array of the rank's sites, with no check of the values.
/// An array on the host is done with on return. One on a GPU is used in the order of the caller's
/// stream (`Context::set_stream`), with no wait. Not collective.
///
/// The array holds one `source`, or all: lexicographic ones one after another, and in
/// space-spin-colour order the even sites of each and then the odd ones. In QUDA's orders, a vector
/// of one parity has a half-size array. In native order they follow each other within a stride.
void import_vector(const Vector& vector, const void* data, const ArrayFormat& format,
                   std::optional<int> source = {});

/// Returns the array's `largest`. Finding that, where fixed point leaves it 0, is collective.
double export_vector(const Vector& vector, void* data, const ArrayFormat& format,
                     std::optional<int> source = {});

/// The sites of `Lattice::local_box`, for each source in turn. Not collective.
[[nodiscard]] std::vector<std::complex<double>> local_values(const Vector& vector);

/// Writes an array of shape (T, Z, Y, X, n), complex128 or complex64 as the vector is. With several
/// sources, or with `stacked`, it has an axis for them in front. Each rank writes its own sites, so
/// all must see the folder. The file appears whole or not at all.
void save_npy(const Vector& vector, const std::filesystem::path& path, bool stacked = false);

/// The same file for more sources than a vector holds at once.
class VectorWriter {
public:
  /// For vectors of `shape`, with any number of sources. The file has an axis of `count` for them;
  /// with none, it holds one. Collective.
  VectorWriter(const Lattice& lattice, const VectorShape& shape, const std::filesystem::path& path,
               std::optional<int> count);
  VectorWriter(const VectorWriter&) = delete;
  VectorWriter& operator=(const VectorWriter&) = delete;
  ~VectorWriter() = default;

  /// Writes as many of the sources as there is room for. With the last, the file appears; if that
  /// never comes, whatever is at the path stays. Collective.
  void append(const Vector& vector);

private:
  Lattice lattice_;
  VectorShape shape_;
  int count_;
  int written_ = 0;
  std::shared_ptr<detail::NpyWriter> file_;
};

/// Writes rank 0's row-major `matrix`, such as `block_dot` gives, as complex128.
void save_npy(const Context& context, std::span<const std::complex<double>> matrix,
              std::size_t columns, const std::filesystem::path& path);

/// Throws what `save_npy` would for a path that cannot be written, and leaves nothing behind.
/// For use before long work.
void check_writable(const Lattice& lattice, const std::filesystem::path& path);

} // namespace halograph
