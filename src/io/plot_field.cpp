#include "io/plot_field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace lanewise::io {
namespace {

constexpr int shades = 64;

/// From dark blue through green to yellow, with lightness that rises evenly, so that it reads in grey too.
std::string colour_of(int shade) {
  constexpr std::array<std::array<double, 3>, 6> stops{
      {{36, 18, 88}, {58, 70, 140}, {40, 122, 144}, {38, 168, 130}, {126, 208, 80}, {252, 232, 40}}};
  const double place = shade * (stops.size() - 1.0) / (shades - 1);
  const auto below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  std::string colour = "#";
  for (int channel = 0; channel < 3; ++channel) {
    colour += fmt::format("{:02x}",
                          std::lround(std::lerp(stops.at(below).at(channel), stops.at(below + 1).at(channel),
                                                place - static_cast<double>(below))));
  }
  return colour;
}

/// One path for each shade, of the runs of cells that have it. Rows count upwards, and a shade of −1 is none.
std::string paint(Index columns, Index rows, const PlotBox& box,
                  const std::function<int(Index, Index)>& shade_at) {
  std::vector<std::string> paths(shades);
  for (Index row = 0; row < rows; ++row) {
    for (Index first = 0, end = 0; first < columns; first = end) {
      const int shade = shade_at(first, row);
      while (end < columns && shade_at(end, row) == shade) ++end;
      if (shade >= 0) paths[shade] += fmt::format("M{} {}H{}v1H{}z", first, rows - 1 - row, end, first);
    }
  }
  std::string svg = fmt::format(
      R"svg(<g class="cells" shape-rendering="crispEdges" transform="translate({} {}) scale({} {})">)svg"
      R"(<rect width="{}" height="{}" fill="{}"/>)",
      box.left, box.top, box.width / static_cast<double>(columns), box.height / static_cast<double>(rows),
      columns, rows, missing_colour);
  for (int shade = 0; shade < shades; ++shade) {
    if (!paths[shade].empty())
      svg += fmt::format(R"(<path d="{}" fill="{}"/>)", paths[shade], colour_of(shade));
  }
  return svg + "</g>";
}

}  // namespace

PlotScale colour_scale(const PlotField& field) {
  if (field.limits) return {*field.limits, field.colour.logarithmic};
  std::array range{HUGE_VAL, -HUGE_VAL};
  widen(range, field.values, field.colour.logarithmic);
  return {range, field.colour.logarithmic};
}

std::string paint_field(const PlotField& field, const PlotBox& box) {
  const PlotScale scale = colour_scale(field);
  const Index rows = std::ssize(field.values) / field.columns;
  // No more cells than a picture has pixels.
  const Index shown_columns = std::min(field.columns, static_cast<Index>(2 * box.width));
  const Index shown_rows = std::min(rows, static_cast<Index>(2 * box.height));
  return paint(shown_columns, shown_rows, box, [&](Index column, Index row) {
    const double place = scale.place(field.values[(2 * row + 1) * rows / (2 * shown_rows) * field.columns +
                                                  (2 * column + 1) * field.columns / (2 * shown_columns)]);
    return std::isnan(place) ? -1 : static_cast<int>(std::clamp(place * shades, 0.0, shades - 1.0));
  });
}

std::string paint_colour_bar(const PlotBox& box) {
  return paint(1, shades, box, [](Index /*column*/, Index row) { return static_cast<int>(row); });
}

}  // namespace lanewise::io
