#pragma once

#include <string>
#include <vector>

#include "lanewise/io.hpp"

namespace lanewise::io {

/// Points joined in order. One that is not finite, or not positive on a logarithmic axis, leaves a gap.
struct PlotLine {
  /// For the legend, which is drawn if any line has a label.
  std::string label{};
  std::vector<double> x;
  std::vector<double> y;
};

struct PlotAxis {
  std::string label{};
  bool logarithmic = false;
};

/// Its texts are plain UTF-8.
struct Plot {
  /// As many as there are colours.
  static constexpr int most_lines = 8;

  std::string title{};
  PlotAxis x{};
  PlotAxis y{};
  std::vector<PlotLine> lines{};
};

/// Throws unless the name ends in .svg or .png.
void check_plot_name(const Path& path);
/// The picture, for `write`. A .png needs librsvg, which is loaded on first use.
Document draw(const Plot& plot, const Path& path);

}  // namespace lanewise::io
