#include "fields/io/gauge/words.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace halograph::detail {
namespace {

constexpr std::string_view blanks{" \t\n\v\f\r\0", 7};
constexpr std::size_t none = std::string_view::npos;

std::string_view without(std::string_view prefix, std::string_view text) {
  return text.substr(text.starts_with(prefix) ? prefix.size() : 0);
}

/// Nothing unless all of `text` is one number in range.
template <class Number, class... Base>
std::optional<Number> parsed(std::string_view text, Base... base) {
  text = without("+", text);
  Number number{};
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number, base...);
  return error == std::errc{} && end == last ? std::optional(number) : std::nullopt;
}

/// What 1 in the last digit of a decimal number is worth.
double last_digit_of(std::string_view number) {
  const std::size_t mark = std::min(number.find('e'), number.size());
  const std::size_t point = number.find('.');
  const double decimals = point < mark ? static_cast<double>(mark - point - 1) : 0;
  return std::pow(10, parsed<double>(without("e", number.substr(mark))).value_or(0) - decimals);
}

} // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view take_word(std::string_view& text) {
  text = trimmed(text);
  const std::string_view word = text.substr(0, text.find_first_of(blanks));
  text.remove_prefix(word.size());
  return word;
}

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 32;
  std::string start(text.substr(0, longest));
  std::ranges::replace_if(start, [](char c) { return c < ' ' || c > '~'; }, '?');
  return concat('\'', start, text.size() > longest ? "...'" : "'");
}

std::string_view xml_value(std::string_view xml, std::string_view name) {
  std::string_view value;
  for (std::size_t open = xml.find('<'); open != none; open = xml.find('<')) {
    xml.remove_prefix(open + 1);
    if (const std::size_t end = xml.starts_with("!--") ? xml.find("-->") : 0; end != 0) {
      xml.remove_prefix(std::min(end, xml.size()));
      continue;
    }
    // Looking no further than the next '<' gets past a quote or a tag that was left open.
    const std::string_view element = xml.substr(0, xml.find('<'));
    const std::size_t close = element.find('>');
    std::string_view tag = element.substr(0, close);
    const std::string_view word = take_word(tag);
    if (close != none && !word.starts_with('/') && word.substr(word.find(':') + 1) == name) {
      const std::string_view found = trimmed(element.substr(close + 1));
      value = found.empty() ? value : found;
    }
  }
  return value;
}

std::int64_t whole_number(const File& file, std::string_view key, std::string_view text) {
  require_of(file, !text.empty(), "its header gives no ", key);
  const auto number = parsed<std::int64_t>(text);
  require_of(file, number.has_value(), "its ", key, " is ", shown(text),
             ", which is too large or not a whole number");
  return number.value_or(0);
}

std::string stated_checksum(std::string_view text) {
  const auto sum = parsed<std::uint32_t>(without("0x", text), 16);
  return sum ? checksum_text(*sum) : shown(text);
}

std::optional<StatedMean> stated_mean(std::string_view text) {
  // "1" and "0" are what %g makes of exact values, and do not stand for anything up to 1 away.
  constexpr double coarsest = 0.05;
  if (text.empty()) {
    return {};
  }
  std::string number(text);
  std::ranges::replace(number, 'd', 'e'); // Fortran's exponent
  const auto value = parsed<double>(number);
  if (!value || !std::isfinite(*value)) {
    return StatedMean{shown(text), std::numeric_limits<double>::quiet_NaN(), 0};
  }
  return StatedMean{exact_text(*value), *value, std::min(last_digit_of(number), coarsest)};
}

} // namespace halograph::detail
