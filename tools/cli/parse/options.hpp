#pragma once

// Kinds of option, each with a clear message for text that it cannot take.

#include "common/names.hpp"

#include <CLI/CLI.hpp>

#include <charconv>
#include <cmath>
#include <limits>

namespace halograph::cli {

/// Without Fortran's exponent or a decimal comma.
inline std::string respelled(std::string number) {
  std::ranges::replace_if(number, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  std::ranges::replace(number, ',', '.');
  return number;
}

/// An option whose text `convert` turns into `target`, or refuses by returning nothing.
template <class Target, class Convert>
CLI::Option* add_converted(CLI::App& app, const std::string& name, Target& target,
                           const std::string& expected, const Convert& convert,
                           const std::string& help) {
  const auto assign = [=, &target](const std::string& text) {
    const auto value = convert(text);
    if (!value) {
      throw InvalidArgument(name + ": '" + text + "' is not " + expected +
                            (convert(respelled(text)) ? "; write it as " + respelled(text) : ""));
    }
    const auto& converted = *value;
    target = Target(converted);
  };
  return app.add_option_function<std::string>(name, assign, help);
}

template <class Target, class Value>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Target& target,
                        const Names<Value>& names, const std::string& help) {
  std::string choices;
  for (const auto& [word, value] : names) {
    choices += (choices.empty() ? "" : "|") + word;
  }
  const auto look_up = [names](const std::string& text) -> std::optional<Value> {
    const auto found = std::ranges::find(names, text, &Names<Value>::value_type::first);
    if (found == names.end()) {
      return std::nullopt;
    }
    return found->second;
  };
  return add_converted(app, name, target, "one of " + choices, look_up, help)->type_name(choices);
}

/// In decimal, whole, and within the bounds; which a NaN is not.
template <class Number>
std::optional<Number> to_number(std::string_view text, Number least, Number most) {
  text.remove_prefix(std::min(text.find_first_not_of(" +"), text.size()));
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc{} && end == text.data() + text.size();
  return whole && value >= least && value <= most ? std::optional(value) : std::nullopt;
}

template <class Target, class Number>
CLI::Option* add_number(CLI::App& app, const std::string& name, Target& target, Number least,
                        const std::string& expected, const std::string& help) {
  const auto convert = [=](const std::string& text) {
    return to_number(text, least, std::numeric_limits<Number>::max());
  };
  return add_converted(app, name, target, expected, convert, help)
      ->type_name(std::is_integral_v<Number> ? "INT" : "NUMBER");
}

/// One of 1 or more would be met by x = 0.
template <class Target>
CLI::Option* add_tolerance(CLI::App& app, const std::string& name, Target& target,
                           const std::string& help) {
  const auto convert = [](const std::string& text) {
    return to_number(text, 0.0, std::nextafter(1.0, 0.0));
  };
  return add_converted(app, name, target, "a number from 0 up and below 1", convert, help)
      ->type_name("NUMBER");
}

inline void add_count(CLI::App& app, const std::string& name, int& target, int least,
                      const std::string& help) {
  add_number(app, name, target, least, "a whole number from " + std::to_string(least) + " up", help)
      ->default_str(std::to_string(target));
}

/// So many numbers from `least` to `most`, with commas between.
template <class Element, std::size_t Count = 4, class Number>
auto number_list(Number least, Number most) {
  return [=](std::string_view text) -> std::optional<std::array<Element, Count>> {
    std::array<Element, Count> numbers{};
    for (Element& number : numbers) {
      const std::size_t end = &number == &numbers.back() ? text.size() : text.find(',');
      const auto value = to_number(text.substr(0, end), least, most);
      if (!value || end == std::string_view::npos) {
        return std::nullopt;
      }
      number = static_cast<Element>(*value);
      text.remove_prefix(std::min(end + 1, text.size()));
    }
    return numbers;
  };
}

/// One or more words that `convert` takes, with `separator` between.
template <class Value, class Convert>
auto any_list(char separator, Convert convert) {
  return [=](const std::string& text) -> std::optional<std::vector<Value>> {
    std::vector<Value> values;
    std::istringstream list(text + separator);
    for (std::string word; std::getline(list, word, separator);) {
      const std::optional<Value> value = convert(word);
      if (!value) {
        return std::nullopt;
      }
      values.push_back(*value);
    }
    return values;
  };
}

/// One or more numbers from `least` to `most`, with commas between.
template <class Number>
auto any_numbers(Number least, Number most) {
  return any_list<Number>(',', [=](std::string_view word) { return to_number(word, least, most); });
}

template <class Target>
CLI::Option* add_extents(CLI::App& app, const std::string& name, Target& target,
                         const std::string& help) {
  return add_converted(app, name, target, "four positive whole numbers, as in 4,4,4,8",
                       number_list<int>(1, std::numeric_limits<int>::max()), help)
      ->type_name("X,Y,Z,T");
}

template <class Target>
CLI::Option* add_path(CLI::App& app, const std::string& name, Target& target, const char* kind,
                      const std::string& help) {
  const auto convert = [name](const std::string& text) {
    if (text.starts_with("--")) { // as after an empty variable
      throw InvalidArgument(name + " needs a path, and is followed by the option " + text);
    }
    return text.empty() ? std::nullopt : std::optional(std::filesystem::path(text));
  };
  return add_converted(app, name, target, "a path", convert, help)->type_name(kind);
}

} // namespace halograph::cli
