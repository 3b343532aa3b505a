#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise/device.hpp"

namespace lanewise {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

/// The non-empty runs between any of `separators`.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (auto first = text.find_first_not_of(separators); first != std::string_view::npos;) {
    const auto end = text.find_first_of(separators, first);
    words.push_back(text.substr(first, end - first));
    first = text.find_first_not_of(separators, end);
  }
  return words;
}

/// Nothing unless the whole word is a whole number, zero or more.
inline std::optional<Index> parse_length(std::string_view word) {
  Index length = -1;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), length);
  if (error != std::errc{} || end != word.end() || length < 0) return std::nullopt;
  return length;
}

/// A file's bytes, made safe and short enough to quote in a message.
inline std::string printable(std::string_view text) {
  std::string quoted(text.substr(0, 40));
  std::ranges::replace_if(quoted, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return quoted;
}

}  // namespace lanewise
