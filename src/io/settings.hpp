#pragma once

#include <algorithm>

#include "lanewise/io.hpp"

namespace lanewise::io {

/// "method: cg; lambda: 0.01", as printable ASCII that any header can hold.
inline std::string one_line(const Facts& settings) {
  constexpr std::size_t longest = 1000;
  std::string line;
  for (const auto& [name, value] : settings)
    line.append(line.empty() ? "" : "; ").append(name).append(": ").append(value);
  std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return line.substr(0, longest);
}

}  // namespace lanewise::io
