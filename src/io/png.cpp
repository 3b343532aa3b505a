#include "io/png.hpp"

#include <png.h>

#include <span>

#include "core/require.hpp"
#include "io/vector3.hpp"

namespace lanewise::io {
namespace {

/// The magnitude drawn as white. A few bright voxels do not darken the rest, and neither does a mask lighten
/// it.
float white_level(std::span<const float> values) {
  constexpr double percentile = 0.995;
  std::vector<float> lit;
  lit.reserve(values.size());
  std::ranges::copy_if(values, std::back_inserter(lit), [](float value) { return std::isnormal(value); });
  if (lit.empty()) return 1;
  const auto level = lit.begin() + static_cast<Index>(percentile * static_cast<double>(lit.size()));
  std::ranges::nth_element(lit, level);
  return *level;
}

/// An axis of a plane, as it runs across the screen.
struct ScreenAxis {
  Index length = 1;
  Index stride = 0;
  Vector3 direction{};
  bool reversed = false;

  [[nodiscard]] Index offset(Index pixel) const { return (reversed ? length - 1 - pixel : pixel) * stride; }
};

/// The image's first two axes longer than 1, as (rightwards, downwards), the way radiologists view them.
std::array<ScreenAxis, 2> screen_axes(const Shape& dimensions, const Geometry& geometry) {
  std::array<ScreenAxis, 2> axes{};
  Index stride = 1;
  for (int at = 0, found = 0; at < dimension::count && found < 2; ++at) {
    if (dimensions[at] == 1) continue;
    axes.at(found++) = {.length = dimensions[at], .stride = stride};
    stride *= dimensions[at];
  }
  auto& [across, down] = axes;
  if (!geometry.orientation || dimensions[0] == 1 || dimensions[1] == 1) {
    down.reversed = true;  // NIfTI viewers draw the second axis upwards
    return axes;
  }
  across.direction = geometry.orientation->axes[0];
  down.direction = geometry.orientation->axes[1];
  const Vector3 normal = cross(across.direction, down.direction);
  const auto nearest =
      std::ranges::max_element(normal, {}, [](double x) { return std::abs(x); }) - normal.begin();
  const Vector3 rightwards =
      nearest == 0 ? Vector3{0, 1, 0} : Vector3{1, 0, 0};  // sagittal: the face looks left
  const Vector3 downwards = nearest == 2 ? Vector3{0, 1, 0} : Vector3{0, 0, -1};  // axial: the back is below
  if (std::abs(dot(down.direction, rightwards)) > std::abs(dot(across.direction, rightwards))) {
    std::swap(across, down);
  }
  across.reversed = dot(across.direction, rightwards) < 0;
  down.reversed = dot(down.direction, downwards) < 0;
  return axes;
}

void encode(const Array<png_byte>& pixels, PendingFile& file) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = pixels.shape()[0];
  png.width = pixels.shape()[1];
  png.format = PNG_FORMAT_GRAY;
  png.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(png);
  Array<png_byte> encoded({static_cast<Index>(bytes)});
  const bool written =
      png_image_write_to_memory(&png, encoded.data(), &bytes, 0, pixels.data(), 0, nullptr) != 0;
  require<FileError>(written, "{}: cannot hold a picture of {}: {}", file.path().string(), pixels.shape(),
                     png.message);
  file.write(encoded.data(), static_cast<Index>(bytes));
}

}  // namespace

void write_png(const Magnitudes& image, const Geometry& geometry, PendingFile& file) {
  const auto [across, down] = screen_axes(image.dimensions, geometry);
  const Index plane = across.length * down.length;
  const Index tiles = image.values.size() / plane;
  const auto columns = static_cast<Index>(std::ceil(std::sqrt(tiles)));
  const Index width = columns * across.length;
  Array<png_byte> pixels({(tiles + columns - 1) / columns * down.length, width});
  std::fill_n(pixels.data(), pixels.size(), 0);

  const double scale = 255.0 / white_level({image.values.data(), image.values.data() + image.values.size()});
  for (Index tile = 0; tile < tiles; ++tile) {
    const float* const values = image.values.data() + tile * plane;
    png_byte* const corner =
        pixels.data() + tile / columns * down.length * width + tile % columns * across.length;
    for (Index y = 0; y < down.length; ++y) {
      for (Index x = 0; x < across.length; ++x) {
        const double grey = values[down.offset(y) + across.offset(x)] * scale;
        corner[y * width + x] = static_cast<png_byte>(std::isnan(grey) ? 0 : std::min(grey + 0.5, 255.0));
      }
    }
  }
  encode(pixels, file);
}

}  // namespace lanewise::io
