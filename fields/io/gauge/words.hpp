#pragma once

// The text of headers, read with no regard to spacing, letter case or locale.

#include "fields/io/gauge/layout.hpp"

namespace halograph::detail {

std::string lower_case(std::string_view text);

/// Without white space or NULs at either end.
std::string_view trimmed(std::string_view text);

/// Removes the first word from `text`, and gives it.
std::string_view take_word(std::string_view& text);

/// In quotes, short and printable, for a message.
std::string shown(std::string_view text);

/// The value of the last `<name>` in lower-case `xml`, which need not be well formed, or nothing.
std::string_view xml_value(std::string_view xml, std::string_view name);

// These take trimmed text in lower case.

/// Refuses anything but a whole number, which it calls `key`.
std::int64_t whole_number(const File& file, std::string_view key, std::string_view text);

/// As `checksum_text` writes it. Text that is no checksum gives what matches none.
std::string stated_checksum(std::string_view text);

/// Empty text states nothing.
std::optional<StatedMean> stated_mean(std::string_view text);

} // namespace halograph::detail
