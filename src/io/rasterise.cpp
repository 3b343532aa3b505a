// librsvg and the fonts' libraries take longer to load than most commands take to run, so only a PNG plot
// waits for them, and nothing else needs them installed.
#include "io/rasterise.hpp"

#include <memory>

#include "core/require.hpp"
#include "core/shared_library.hpp"
#include "io/library_locks.hpp"

namespace lanewise::io {
namespace {

using Object = std::unique_ptr<void, void (*)(void*)>;
using Writer = int(void* closure, const char* bytes, unsigned count);

struct Rectangle {
  double x;
  double y;
  double width;
  double height;
};

constexpr int cairo_success = 0;
constexpr int cairo_no_memory = 1;
constexpr int cairo_rgb24 = 1;
constexpr int system_fonts = 0;

int append(void* file, const char* bytes, unsigned count) try {
  static_cast<std::string*>(file)->append(bytes, count);
  return cairo_success;
} catch (const std::bad_alloc&) {
  return cairo_no_memory;
}

}  // namespace

std::string rasterise(std::string_view svg, int width, int height) {
  const auto lock = lock_libraries();
  // Cairo, Fontconfig and GObject come with it.
  static const SharedLibrary<FileError> library(
      {"librsvg-2.so.2"}, "a .png plot needs librsvg; install librsvg2-2, or write .svg");
  // With no font, every letter would be drawn as a box. A set of fonts begins with their number.
  const int* const fonts = library.find<int*(void*, int)>("FcConfigGetFonts")(nullptr, system_fonts);
  require<FileError>(fonts != nullptr && *fonts > 0,
                     "a .png plot needs a font; install fonts-dejavu-core, or write .svg");
  const auto own = [](void* object, const char* destructor) {
    require<FileError>(object != nullptr, "librsvg cannot read the plot");
    return Object(object, library.find<void(void*)>(destructor));
  };
  const Object picture = own(library.find<void*(const char*, std::size_t, void*)>(
                                 "rsvg_handle_new_from_data")(svg.data(), svg.size(), nullptr),
                             "g_object_unref");
  const Object surface =
      own(library.find<void*(int, int, int)>("cairo_image_surface_create")(cairo_rgb24, width, height),
          "cairo_surface_destroy");
  const Object canvas = own(library.find<void*(void*)>("cairo_create")(surface.get()), "cairo_destroy");

  const auto render = library.find<int(void*, void*, const Rectangle*, void*)>("rsvg_handle_render_document");
  const auto encode = library.find<int(void*, Writer*, void*)>("cairo_surface_write_to_png_stream");
  const Rectangle whole{
      .x = 0, .y = 0, .width = static_cast<double>(width), .height = static_cast<double>(height)};
  std::string file;
  const bool drawn = render(picture.get(), canvas.get(), &whole, nullptr) != 0 &&
                     encode(surface.get(), append, &file) == cairo_success;
  require<FileError>(drawn, "librsvg cannot draw the plot");
  return file;
}

}  // namespace lanewise::io
