#include "io/png.hpp"

#include <png.h>
#include <zlib.h>

#include <span>

#include "core/require.hpp"
#include "io/screen_axes.hpp"
#include "io/settings.hpp"

namespace lanewise::io {
namespace {

std::string encode(const Array<png_byte>& pixels) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = pixels.shape()[0];
  png.width = pixels.shape()[1];
  png.format = PNG_FORMAT_GRAY;
  png.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string encoded(bytes, '\0');
  const bool written =
      png_image_write_to_memory(&png, encoded.data(), &bytes, 0, pixels.data(), 0, nullptr) != 0;
  require<FileError>(written, "a PNG cannot hold a picture of {}: {}", pixels.shape(), png.message);
  encoded.resize(bytes);
  return encoded;
}

/// libpng's simple interface writes no text.
std::string comment_chunk(const std::string& text) {
  const auto number = [](png_uint_32 value) {
    std::array<png_byte, 4> bytes{};
    png_save_uint_32(bytes.data(), value);
    return std::string(bytes.begin(), bytes.end());
  };
  const std::string chunk = std::string("tEXtComment") + '\0' + text;
  return number(chunk.size() - 4) + chunk +
         number(crc32(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size()));
}

}  // namespace

float white_level(const Magnitudes& image) {
  const std::span values(image.values.data(), image.values.size());
  constexpr double percentile = 0.995;
  std::vector<float> lit;
  lit.reserve(values.size());
  std::ranges::copy_if(values, std::back_inserter(lit), [](float value) { return std::isnormal(value); });
  if (lit.empty()) return 1;
  const auto level = lit.begin() + static_cast<Index>(percentile * static_cast<double>(lit.size()));
  std::ranges::nth_element(lit, level);
  return *level;
}

std::string encode_png(const Magnitudes& image, const Layout& layout, std::optional<Index> most_tiles) {
  const auto [across, down] = screen_axes(image.dimensions, layout.geometry.orientation);
  const Index plane = across.length * down.length;
  const Index planes = image.values.size() / plane;
  const Index tiles = std::min(planes, most_tiles.value_or(planes));
  const auto columns = static_cast<Index>(std::ceil(std::sqrt(tiles)));
  const Index width = columns * across.length;
  Array<png_byte> pixels({(tiles + columns - 1) / columns * down.length, width});
  std::fill_n(pixels.data(), pixels.size(), 0);

  const double scale = 255.0 / white_level(image);
  for (Index tile = 0; tile < tiles; ++tile) {
    const float* const values = image.values.data() + (2 * tile + 1) * planes / (2 * tiles) * plane;
    png_byte* const corner =
        pixels.data() + tile / columns * down.length * width + tile % columns * across.length;
    for (Index y = 0; y < down.length; ++y) {
      for (Index x = 0; x < across.length; ++x) {
        const double grey = values[down.offset(y) + across.offset(x)] * scale;
        corner[y * width + x] = static_cast<png_byte>(std::isnan(grey) ? 0 : std::min(grey + 0.5, 255.0));
      }
    }
  }
  std::string bytes = encode(pixels);
  constexpr std::size_t after_first_chunk = 33;
  if (!layout.settings.empty()) bytes.insert(after_first_chunk, comment_chunk(one_line(layout.settings)));
  return bytes;
}

}  // namespace lanewise::io
