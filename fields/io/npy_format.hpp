#pragma once

// NumPy's .npy format, versions 1 to 3, apart from any file.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace halograph::detail {

using Shape = std::vector<std::int64_t>;

/// As Python prints a tuple.
std::string shape_text(const Shape& shape);

/// A real or complex NumPy type.
class NpyType {
public:
  /// From a description such as "<c16". Throws `InvalidArgument` for any other kind of type.
  explicit NpyType(std::string_view description);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Converts one value for each of `values`, the first at `raw` and the others `stride` bytes
  /// apart.
  void decode(const std::byte* raw, std::size_t stride,
              std::span<std::complex<double>> values) const {
    decode_(raw, stride, values, swapped_);
  }

private:
  std::size_t bytes_ = 0;
  bool swapped_ = false;
  void (*decode_)(const std::byte*, std::size_t, std::span<std::complex<double>>, bool) = nullptr;
};

struct NpyHeader {
  NpyType type;
  bool fortran_order;
  Shape shape;
  std::int64_t data_offset;
};

/// No header is longer, so this much of a file's start is enough to parse it.
constexpr std::size_t max_npy_header = 1 << 16;

/// Checks that a file of `file_size` bytes, which begins with `start`, holds what its header says.
/// Throws `InvalidArgument`.
NpyHeader parse_npy_header(std::string_view start, std::int64_t file_size);

/// The header of a C-ordered array of complex numbers of `item_bytes` each.
std::string make_npy_header(const Shape& shape, int item_bytes);

} // namespace halograph::detail
