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
  /// Whether each point gets a dot.
  bool marked = false;
};

struct PlotAxis {
  std::string label{};
  bool logarithmic = false;
};

/// Values on an even grid, drawn as coloured cells beside a colour bar.
struct PlotField {
  Index columns = 0;
  /// (row, column), from the bottom left. NaN is drawn grey.
  std::vector<double> values{};
  /// The centres of the first and the last column, and row.
  std::array<double, 2> x{};
  std::array<double, 2> y{};
  PlotAxis colour{};
  /// The values at the ends of the colour bar. Unset: the least and the greatest.
  std::optional<std::array<double, 2>> limits{};
  /// What grey means.
  std::string missing{};
};

/// Its texts are plain UTF-8.
struct Plot {
  /// As many as there are colours.
  static constexpr int most_lines = 8;

  std::string title{};
  PlotAxis x{};
  PlotAxis y{};
  std::vector<PlotLine> lines{};
  /// Makes the frame square, with the same range about 0 on both axes.
  bool equal_scales = false;
  /// If set, it gives the axes their ranges.
  std::optional<PlotField> field{};
};

/// Throws unless the name ends in .svg or .png.
void check_plot_name(const Path& path);
/// The picture, for `write`. A .png needs librsvg, which is loaded on first use.
Document draw(const Plot& plot, const Path& path);

}  // namespace lanewise::io
