#pragma once

#include "io/plot_scale.hpp"

namespace lanewise::io {

struct PlotBox {
  double left;
  double top;
  double width;
  double height;
};

/// The scale of a field's colours.
PlotScale colour_scale(const PlotField& field);
/// SVG that fills a box with a field's cells. Missing ones are left grey.
std::string paint_field(const PlotField& field, const PlotBox& box);
/// SVG that fills a box with every colour, rising.
std::string paint_colour_bar(const PlotBox& box);

inline constexpr std::string_view missing_colour = "#d9d9d9";

}  // namespace lanewise::io
