#include "lanewise/report.hpp"

#include <fmt/format.h>

#include <numeric>
#include <span>

#include "core/require.hpp"
#include "io/arranged.hpp"
#include "io/png.hpp"
#include "lanewise/plot.hpp"
#include "mri/readouts.hpp"

namespace lanewise::io {
namespace {

constexpr std::string_view page_start = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Lanewise reconstruction</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2126; background: #f3f5f7; max-width: 1200px; margin: auto; padding: 16px; }
h1 { font-size: 22px; margin: 4px 0 16px; }
h2 { font-size: 16px; margin: 0 0 10px; }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 440px), 1fr)); gap: 16px; }
section { background: white; border: 1px solid #d9dee3; border-radius: 6px; padding: 16px; min-width: 0; }
img { display: block; width: 100%; max-height: 560px; object-fit: contain; }
img.grey { background: black; border: 6px solid black; box-sizing: border-box; }
p { color: #56606a; margin: 8px 0 0; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: 3px 16px 3px 0; }
th { color: #56606a; font-weight: normal; white-space: nowrap; }
td { overflow-wrap: anywhere; }
td.seconds { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
td.bar { width: 50%; vertical-align: middle; }
td.bar div { background: #0072b2; height: 12px; min-width: 1px; }
</style>
</head>
<body>
<h1>Lanewise reconstruction</h1>
<main>
)";

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const bool is_markup = letter == '<' || letter == '>' || letter == '&' || letter == '"';
    safe += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return safe;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view group = bytes.substr(first, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < 3; ++i)
      bits = bits << 8U | (i < group.size() ? static_cast<unsigned char>(group[i]) : 0U);
    for (std::size_t i = 0; i < 4; ++i) text += i <= group.size() ? digits[bits >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

std::string section(std::string_view title, std::string_view body, std::string_view caption = "") {
  return fmt::format("<section>\n<h2>{}</h2>\n{}\n{}</section>\n", title, body,
                     caption.empty() ? "" : fmt::format("<p>{}</p>\n", escaped(caption)));
}

constexpr Index most_tiles = 36;

std::string how_many(Index tiles) {
  return tiles > most_tiles ? fmt::format("{} of the {}", most_tiles, tiles) : fmt::format("all {}", tiles);
}

std::string picture(std::string_view title, const View<const Complex64>& values, Layout layout,
                    std::string_view caption) {
  layout.settings.clear();
  const Magnitudes image(to_cfl_array({.path = "the report", .values = values, .layout = layout}, {}));
  return section(title,
                 fmt::format(R"(<img class="grey" alt="{}" src="data:image/png;base64,{}">)", title,
                             base64(encode_png(image, layout, most_tiles))),
                 caption);
}

int image_rank(const Report& report) {
  return report.image.rank() - static_cast<int>(report.layout.stack.size());
}

std::string image_section(const Report& report) {
  const Shape lengths = View<const Complex64>(nullptr, Shape(report.image.shape.end() - image_rank(report),
                                                             report.image.shape.end()))
                            .squeezed()
                            .shape;
  const Index planes = lengths.size() < 2 ? 1 : report.image.size() / (lengths[0] * lengths[1]);
  std::string caption = "Magnitude";
  if (planes > 1) caption += fmt::format(" of {} planes", how_many(planes));
  caption += report.layout.geometry.orientation ? ", in radiological convention."
                                                : ". The first axis runs rightwards and the second upwards.";
  return picture("Image", report.image, report.layout, caption);
}

std::string maps_section(const Report& report, View<const Complex64> maps) {
  const int rank = std::min(image_rank(report), maps.rank() - 1);
  while (maps.rank() > rank + 1) maps = subview(maps, 0);
  Shape shown(report.image.shape.end() - rank, report.image.shape.end());
  const bool volume = rank == 3 && std::ranges::min(shown) > 1;
  if (volume) shown.back() = 1;
  for (int axis = 0; axis < rank; ++axis) shown[axis] = std::min(shown[axis], maps.shape[axis + 1]);
  return picture(
      "Coil maps", central_part(maps, shown), {.content = Content::maps, .geometry = report.layout.geometry},
      fmt::format("Magnitude of {} maps{}.", how_many(maps.shape[0]), volume ? ", in the middle plane" : ""));
}

View<const float> with_readouts_last(View<const float> trajectory) {
  require(trajectory.rank() >= 2 && trajectory.shape.back() <= 3,
          "the trajectory has shape {}; expected (*samples, 2 or 3)", trajectory.shape);
  const Execution execution;
  const int axis = mri::find_readout_axis(Context(execution, trajectory.device), trajectory);
  std::swap(trajectory.shape[axis], trajectory.shape[trajectory.rank() - 2]);
  std::swap(trajectory.strides[axis], trajectory.strides[trajectory.rank() - 2]);
  return trajectory;
}

/// A few whole readouts show a trajectory's shape, where all of them would be a white disc.
std::string trajectory_section(const View<const float>& trajectory) {
  constexpr Index side = 512;
  constexpr Index most_readouts = 18;
  constexpr Index most_samples = 20000;
  const Array<float> points = to_array(with_readouts_last(trajectory.squeezed()));
  const Shape& shape = points.shape();
  const Index components = shape.back();
  const Index length = shape[shape.size() - 2];
  const Index readouts = points.size() / components / length;
  const Index drawn = std::clamp<Index>(most_samples / length, 1, std::min(most_readouts, readouts));
  float reach = std::numeric_limits<float>::min();
  for (Index i = 0; i < points.size(); ++i) {
    if (i % components < 2 && std::isfinite(points.data()[i]))
      reach = std::max(reach, std::abs(points.data()[i]));
  }
  Array<Complex64> canvas({side, side});
  std::fill_n(canvas.data(), canvas.size(), Complex64{});
  const auto pixel = [&](float k) {
    return std::isfinite(k) ? std::lround((k / reach * 0.48 + 0.5) * side) : 0;
  };
  for (Index readout = 0; readout < drawn; ++readout) {
    const float* point = points.data() + (readout * readouts / drawn * length * components);
    for (Index i = 0; i < std::min(length, most_samples); ++i, point += components) {
      Complex64* const corner = canvas.data() + (pixel(point[0]) * side) + pixel(point[1]);
      for (const Index offset : {Index{0}, Index{1}, side, side + 1}) corner[offset] = 1;
    }
  }
  return picture("Trajectory", canvas, {},
                 fmt::format("{} of {} readouts of {} samples. kx runs rightwards and "
                             "ky upwards, to ±{:.4g}.",
                             drawn, readouts, length, reach));
}

std::string sampling_section(const View<const Complex64>& kspace) {
  View<const Complex64> plane = subview(kspace, 0).squeezed();
  const bool volume = plane.rank() > 2;
  while (plane.rank() > 2) plane = subview(plane, plane.shape[0] / 2);
  Array<Complex64> mask = to_array(plane);
  Index sampled = 0;
  for (Complex64& value : std::span(mask.data(), mask.size())) {
    sampled += value != 0.0F ? 1 : 0;
    value = value != 0.0F ? 1.0F : 0.0F;
  }
  return picture(
      "Trajectory", mask, {},
      fmt::format("Cartesian, with {:.3g}% of {} sampled, in white. {}.",
                  100 * static_cast<double>(sampled) / static_cast<double>(mask.size()), mask.shape(),
                  volume ? "ky runs rightwards and kz upwards" : "kx runs rightwards and ky upwards"));
}

std::string convergence_section(const std::vector<double>& residuals) {
  PlotLine line{.x = std::vector<double>(residuals.size()), .y = residuals};
  std::ranges::iota(line.x, 1);
  const Plot plot{
      .x = {.label = "iteration"}, .y = {.label = "relative residual", .logarithmic = true}, .lines = {line}};
  return section(
      "Convergence",
      fmt::format(R"(<img alt="Convergence" src="data:image/svg+xml;base64,{}">)",
                  base64(draw(plot, "plot.svg").bytes)),
      fmt::format("{:.2e} after {} iterations. With an L1 prior it is the image's relative change.",
                  residuals.back(), residuals.size()));
}

std::string settings_section(const Report& report) {
  std::string rows;
  const auto add = [&](std::string_view name, std::string_view value) {
    rows += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", escaped(name), escaped(value));
  };
  for (const auto& [name, value] : report.summary) add(name, value);
  if (const auto& voxel = report.layout.geometry.voxel_size)
    add("voxel", fmt::format("{:.4g} mm", fmt::join(*voxel, " x ")));
  for (const auto& [name, value] : report.layout.settings) add(name, value);
  for (const std::string& note : report.notes) add("note", note);
  return section("Settings", "<table>\n" + rows + "</table>");
}

std::string timings_section(const std::vector<mri::StageTime>& timings, bool stacked) {
  const double longest = std::max(std::ranges::max(timings, {}, &mri::StageTime::seconds).seconds, 1e-9);
  std::string rows;
  for (const auto& [stage, seconds] : timings) {
    rows += fmt::format(
        "<tr><th>{}</th><td class=\"seconds\">{:.4f} s</td><td class=\"bar\"><div style=\"width: "
        "{:.1f}%\"></div></td></tr>\n",
        escaped(stage), seconds, 100 * seconds / longest);
  }
  return section("Timings", "<table>\n" + rows + "</table>",
                 stacked ? "Summed over the frames, which may run side by side." : "");
}

}  // namespace

void check_report_name(const Path& path) {
  require<FileError>(format_by_extension(path) == Format::html, "{}: a report's name must end in .html",
                     path.string());
}

Document render(const Report& report, const Path& path) {
  check_report_name(path);
  require(image_rank(report) >= 1, "the image has shape {}; expected more axes than its stack",
          report.image.shape);
  std::string page(page_start);
  page += image_section(report) + settings_section(report);
  if (report.maps && report.maps->rank() >= 2) page += maps_section(report, *report.maps);
  if (report.trajectory) {
    page += trajectory_section(*report.trajectory);
  } else if (report.kspace && report.kspace->rank() >= 2) {
    page += sampling_section(*report.kspace);
  }
  if (!report.residuals.empty()) page += convergence_section(report.residuals);
  if (!report.timings.empty()) page += timings_section(report.timings, !report.layout.stack.empty());
  return {.path = path, .bytes = page + "</main>\n</body>\n</html>\n"};
}

Document render(const Dataset& dataset, const DatasetReconstruction& result, const Facts& summary,
                const Path& path) {
  const Frame middle = dataset.frames.read(dataset.frames.size() / 2);
  return render({.image = result.image,
                 .layout = result.layout,
                 .summary = summary,
                 .maps = result.middle_maps.empty() ? middle.maps : result.middle_maps.view(),
                 .trajectory = middle.scan.trajectory,
                 .kspace = middle.scan.kspace,
                 .residuals = result.residuals,
                 .timings = result.timings,
                 .notes = dataset.notes},
                path);
}

}  // namespace lanewise::io
