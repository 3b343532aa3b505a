#pragma once

#include "lanewise/io.hpp"

namespace lanewise::io {

/// What a reconstruction's report shows. Whatever is unset or empty is left out.
struct Report {
  View<const Complex64> image;
  /// Its settings are listed. Its patient never is.
  Layout layout{};
  /// Listed before the settings.
  Facts summary{};
  /// (…, coil, *shape). Of any leading axes, the first is shown.
  std::optional<View<const Complex64>> maps{};
  /// (*samples, d)
  std::optional<View<const float>> trajectory{};
  /// Without a trajectory: (coil, *shape), whose sampled lines are shown.
  std::optional<View<const Complex64>> kspace{};
  std::vector<double> residuals{};
  std::vector<mri::StageTime> timings{};
  std::vector<std::string> notes{};
};

/// Throws unless the name ends in .html.
void check_report_name(const Path& path);
/// One page, for `write`, that loads nothing else and runs no script.
Document render(const Report& report, const Path& path);
/// The maps and the sampling that it shows are the middle frame's.
Document render(const Dataset& dataset, const DatasetReconstruction& result, const Facts& summary,
                const Path& path);

}  // namespace lanewise::io
