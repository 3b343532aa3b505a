#pragma once

#include <functional>
#include <string_view>

#include "lanewise/io.hpp"

namespace lanewise::io {

/// Hands `sink` the text that `print_csv` describes, a piece at a time.
void write_csv(const Values& values, const std::function<void(std::string_view)>& sink,
               const Execution& execution);

}  // namespace lanewise::io
