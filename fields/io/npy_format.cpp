#include "fields/io/npy_format.hpp"

#include "graph/util/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

namespace halograph::detail {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// IEEE binary16.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    double size = std::numeric_limits<double>::quiet_NaN(); // infinities are refused alike
    if (exponent < 31) {
      size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    }
    return bits >> 15 != 0 ? -size : size;
  }
};

template <class Part, bool IsComplex>
void decode_as(const std::byte* raw, std::size_t stride, std::span<std::complex<double>> values,
               bool swapped) {
  const auto part = [&](const std::byte* at) {
    std::array<std::byte, sizeof(Part)> bytes{};
    std::memcpy(bytes.data(), at, sizeof(Part));
    if (swapped) {
      std::ranges::reverse(bytes);
    }
    return static_cast<double>(std::bit_cast<Part>(bytes));
  };
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::byte* at = raw + i * stride;
    values[i] = {part(at), IsComplex ? part(at + sizeof(Part)) : 0.0};
  }
}

struct KnownType {
  char kind;
  std::size_t bytes;
  decltype(&decode_as<float, false>) decode;
};

template <class Part, bool IsComplex = false>
constexpr KnownType known(char kind) {
  return {kind, sizeof(Part) * (IsComplex ? 2 : 1), decode_as<Part, IsComplex>};
}

constexpr std::array known_types{
    known<float, true>('c'),   known<double, true>('c'),  known<long double, true>('c'),
    known<Half>('f'),          known<float>('f'),         known<double>('f'),
    known<long double>('f'),   known<std::int8_t>('i'),   known<std::int16_t>('i'),
    known<std::int32_t>('i'),  known<std::int64_t>('i'),  known<std::uint8_t>('u'),
    known<std::uint16_t>('u'), known<std::uint32_t>('u'), known<std::uint64_t>('u'),
    known<std::uint8_t>('b')};

/// Reads the Python dictionary that a header is.
class Scanner {
public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const bool found = rest_.starts_with(token);
    rest_.remove_prefix(found ? token.size() : 0);
    return found;
  }

  void expect(std::string_view token) { require(take(token), damaged); }

  std::string_view string() {
    const char quote = take("'") ? '\'' : '"';
    if (quote == '"') {
      expect("\"");
    }
    const std::size_t end = rest_.find(quote);
    require(end != std::string_view::npos, damaged);
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    const bool value = take("True");
    if (!value) {
      expect("False");
    }
    return value;
  }

  /// Calls `item` for each member of a list that ends with `close`, perhaps after a last comma.
  template <class Item>
  void list(std::string_view close, Item item) {
    while (!take(close)) {
      item();
      if (!take(",")) {
        expect(close);
        return;
      }
    }
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    list(")", [&] {
      std::int64_t extent = -1;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      require(error != std::errc::result_out_of_range, "its header gives an absurdly large shape");
      require(extent >= 0 && shape.size() < max_axes, damaged);
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      take("L"); // Python 2's long integers
      shape.push_back(extent);
    });
    return shape;
  }

  static constexpr const char* damaged = "its .npy header is damaged";

private:
  static constexpr std::size_t max_axes = 64;
  std::string_view rest_;
};

NpyHeader parse_dictionary(std::string_view text, std::int64_t data_offset) {
  std::optional<NpyType> type;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
  Scanner scanner(text);
  scanner.expect("{");
  scanner.list("}", [&] {
    const std::string_view key = scanner.string();
    scanner.expect(":");
    if (key == "descr") {
      require(!scanner.take("["), "it holds records, not real or complex numbers");
      type.emplace(scanner.string());
    } else if (key == "fortran_order") {
      fortran_order = scanner.boolean();
    } else {
      require(key == "shape", Scanner::damaged);
      shape = scanner.tuple();
    }
  });
  if (!type || !fortran_order || !shape) {
    throw InvalidArgument(Scanner::damaged);
  }
  return {*type, *fortran_order, *shape, data_offset};
}

} // namespace

std::string shape_text(const Shape& shape) {
  return "(" + join(shape, ", ") + (shape.size() == 1 ? ",)" : ")");
}

NpyType::NpyType(std::string_view description) {
  const bool has_order = description.find_first_of("<>|=") == 0;
  const std::string_view name = description.substr(has_order ? 1 : 0);
  const auto* found = std::ranges::find_if(
      known_types, [&](const KnownType& type) { return name == concat(type.kind, type.bytes); });
  if (found == known_types.end()) {
    std::string shown(description.substr(0, 16));
    std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
    throw InvalidArgument("its type '" + shown + "' is not a real or complex number");
  }
  bytes_ = found->bytes;
  decode_ = found->decode;
  swapped_ = description.starts_with(native_order == '<' ? '>' : '<');
}

NpyHeader parse_npy_header(std::string_view start, std::int64_t file_size) {
  require(!start.empty(), "it is empty");
  require(!start.starts_with("PK"), "it is an .npz archive; save one array with numpy.save");
  require(npy_magic.starts_with(start.substr(0, npy_magic.size())), "not a .npy file");
  const auto byte = [&](std::size_t i) -> std::size_t {
    require(i < start.size(), "cut short in its header");
    return static_cast<unsigned char>(start[i]);
  };
  const std::size_t version = byte(6);
  require(version >= 1 && version <= 3, ".npy version ", version, " is not one of 1 to 3");
  const std::size_t begin = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t i = begin; i > 8; --i) {
    length = length << 8 | byte(i - 1);
  }
  require(begin + length <= max_npy_header, "its header claims an absurd ", length, " bytes");
  require(begin + length <= start.size(), "cut short in its header");
  NpyHeader header =
      parse_dictionary(start.substr(begin, length), static_cast<std::int64_t>(begin + length));

  auto needed = static_cast<std::int64_t>(header.type.bytes());
  for (const std::int64_t extent : header.shape) {
    require(!__builtin_mul_overflow(needed, extent, &needed), "its header gives an absurdly large ",
            "shape, ", shape_text(header.shape));
  }
  require(needed <= file_size - header.data_offset, "cut short, or its header is too large: shape ",
          shape_text(header.shape), " needs ", needed, " bytes and ",
          file_size - header.data_offset, " are there");
  return header;
}

std::string make_npy_header(const Shape& shape, int item_bytes) {
  constexpr std::size_t prefix = 10;
  constexpr std::size_t alignment = 64;
  std::string text = concat("{'descr': '", native_order, 'c', item_bytes,
                            "', 'fortran_order': False, 'shape': ", shape_text(shape), ", }");
  text.append(alignment - 1 - (prefix + text.size()) % alignment, ' ').push_back('\n');
  return concat(npy_magic, '\1', '\0', static_cast<char>(text.size() % 256),
                static_cast<char>(text.size() / 256), text);
}

} // namespace halograph::detail
