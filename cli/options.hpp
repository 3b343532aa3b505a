#pragma once

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "command.hpp"
#include "lanewise/error.hpp"
#include "lanewise/io.hpp"

// The options that several commands share. Each refers to the settings that it fills in.
namespace lanewise::cli {

template <class T>
T parse_number(std::string_view text, T least) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value) || value < least) {
    throw InvalidArgument(fmt::format("found '{}'; expected a {}number, {} or more", text,
                                      std::is_integral_v<T> ? "whole " : "", least));
  }
  return value;
}

/// Values between x's or commas.
template <class Parse>
auto parse_list(std::string_view text, const Parse& parse) {
  std::vector<decltype(parse(text))> values;
  for (std::size_t first = 0; first <= text.size();) {
    const std::size_t end = std::min(text.find_first_of("xX,", first), text.size());
    values.push_back(parse(text.substr(first, end - first)));
    first = end + 1;
  }
  return values;
}

template <class Target, class T>
Setter set_number(Target& target, T least) {
  return [&target, least](const std::string& text) { target = parse_number(text, least); };
}

template <class T>
Setter set_list(std::vector<T>& target, T least) {
  return [&target, least](const std::string& text) {
    target = parse_list(text, [&](std::string_view word) { return parse_number(word, least); });
  };
}

Setter set_positive(std::optional<double>& target);
Setter set_flag(bool& target, bool value = true);
/// "256" or "256x256x64"
Setter set_size(Shape& target);
/// Appends a name whose extension is that of a format that can be written.
Setter add_output(std::vector<io::Path>& target);

Option axes_option(std::vector<int>& axes);
Option decimal_option(std::optional<char>& mark);
Option precision_option(std::optional<bool>& is_double);
Options unit_options(std::optional<TrajectoryUnits>& units, std::vector<double>& field_of_view);
Options scan_options(io::ScanFiles& files);
Options espirit_options(mri::EspiritOptions& espirit);

struct RunSettings {
  Execution execution;
  bool quiet = false;
};

Options run_options(RunSettings& settings);

Options join(const std::vector<Options>& groups);
std::vector<io::Path> inputs_of(const io::ScanFiles& files);

}  // namespace lanewise::cli
