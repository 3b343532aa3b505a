#pragma once

#include <string>
#include <string_view>

namespace lanewise::io {

/// The bytes of a PNG file that shows an SVG picture, at a size in pixels.
std::string rasterise(std::string_view svg, int width, int height);

}  // namespace lanewise::io
