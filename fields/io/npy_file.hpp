#pragma once

// Arrays of shape (T, Z, Y, X, ...) in .npy files, a box of sites at a time.

#include "fields/io/file.hpp"
#include "fields/io/npy_format.hpp"
#include "fields/io/shared_draft.hpp"

#include <halograph/fields/lattice.hpp>
#include <halograph/fields/precision.hpp>

#include <filesystem>
#include <optional>

namespace halograph::detail {

/// The shape of the array that holds a field with `site` at each site.
Shape array_shape(const Extents& lattice, const Shape& site);

class NpyReader {
public:
  /// Reads and checks the header.
  explicit NpyReader(const std::filesystem::path& path);

  [[nodiscard]] const Shape& shape() const { return header_.shape; }
  [[nodiscard]] const File& file() const { return file_; }

  /// Gives the values in C order, whatever the file's. With `layer`, the array has one more axis in
  /// front, and that is the place on it.
  void read(const Box& box, std::span<std::complex<double>> values,
            std::optional<std::int64_t> layer = {}) const;

private:
  void read_fortran(const Box& box, std::span<std::complex<double>> values,
                    std::optional<std::int64_t> layer) const;

  File file_;
  NpyHeader header_;
  std::shared_ptr<const std::byte> mapped_; ///< for Fortran order, where a site is scattered
};

/// A `SharedDraft` of an array.
class NpyWriter {
public:
  /// Collective.
  NpyWriter(const std::filesystem::path& path, Context context, const Shape& shape,
            Precision precision);

  /// From number `first` of the array on. Not collective.
  void write(std::int64_t first, std::span<const std::complex<double>> values) const;

  /// Puts all in their places, or none. Collective.
  static void commit(std::initializer_list<const NpyWriter*> writers);

private:
  NpyWriter(const std::filesystem::path& path, Context context, Precision precision,
            const std::string& header);

  Precision precision_;
  std::int64_t data_offset_;
  SharedDraft draft_;
};

} // namespace halograph::detail
