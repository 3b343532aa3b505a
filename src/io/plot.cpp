#include "lanewise/plot.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "io/format.hpp"
#include "io/plot_field.hpp"
#include "io/rasterise.hpp"

namespace lanewise::io {
namespace {

constexpr int page_width = 800;
constexpr int png_zoom = 2;
/// Okabe and Ito's, which colour-blind readers tell apart.
constexpr std::array<std::string_view, Plot::most_lines> colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                                 "#e69f00", "#56b4e9", "#000000", "#999999"};

/// Without the bytes that are not UTF-8, which would spoil the whole picture.
std::string valid_utf8(std::string text) {
  std::string valid(text.size(), '\0');
  char* from = text.data();
  char* to = valid.data();
  std::size_t from_left = text.size();
  std::size_t to_left = valid.size();
  iconv_t converter = iconv_open("UTF-8//IGNORE", "UTF-8");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return {};
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  valid.resize(valid.size() - to_left);
  return valid;
}

/// As XML text, of at most `longest` characters.
std::string escaped(const std::string& text, int longest) {
  std::string safe;
  for (int characters = 0; const char letter : valid_utf8(text)) {
    const auto byte = static_cast<unsigned char>(letter);
    if (const bool continues = (byte & 0xC0U) == 0x80U; !continues && ++characters > longest)
      return safe + "…";
    if (letter == '<' || letter == '>' || letter == '&') {
      safe += fmt::format("&#{};", byte);
    } else {
      safe += byte < ' ' ? ' ' : letter;
    }
  }
  return safe;
}

struct Point {
  double x;
  double y;
};

/// Of neighbours in one column of pixels, only the first, the highest, the lowest and the last show.
void trace_run(std::string& path, const std::vector<Point>& run) {
  if (run.empty()) return;
  path += fmt::format("M{:.1f} {:.1f}h0", run.front().x, run.front().y);
  const auto column = [](Point point) { return std::floor(point.x * png_zoom); };
  for (auto first = run.begin(); first != run.end();) {
    const auto end =
        std::find_if(first, run.end(), [&](Point point) { return column(point) != column(*first); });
    const auto [top, bottom] = std::minmax_element(first, end, [](Point a, Point b) { return a.y < b.y; });
    std::vector shown{first, std::min(top, bottom), std::max(top, bottom), end - 1};
    shown.erase(std::ranges::unique(shown).begin(), shown.end());
    for (const auto point : shown) path += fmt::format("L{:.1f} {:.1f}", point->x, point->y);
    first = end;
  }
}

/// From the edge of a field's first cell to that of its last.
std::array<double, 2> outer_edges(std::array<double, 2> centres, Index cells) {
  const double half = (centres[1] - centres[0]) / static_cast<double>(2 * std::max<Index>(cells - 1, 1));
  return {centres[0] - half, centres[1] + half};
}

PlotScale scale_of(const Plot& plot, bool vertical) {
  if (const auto& field = plot.field) {
    return {vertical ? outer_edges(field->y, std::ssize(field->values) / field->columns)
                     : outer_edges(field->x, field->columns),
            false};
  }
  const bool logarithmic = (vertical ? plot.y : plot.x).logarithmic;
  std::array range{HUGE_VAL, -HUGE_VAL};
  for (const PlotLine& line : plot.lines) {
    if (vertical || plot.equal_scales) widen(range, line.y, logarithmic);
    if (!vertical || plot.equal_scales) widen(range, line.x, logarithmic);
  }
  if (plot.equal_scales && !logarithmic)
    range = {std::min(range[0], -range[1]), std::max(range[1], -range[0])};
  return {range, logarithmic, vertical || logarithmic || plot.equal_scales};
}

class Drawing {
 public:
  explicit Drawing(const Plot& plot)
      : x_(scale_of(plot, false)),
        y_(scale_of(plot, true)),
        height_(plot.equal_scales ? 648 : 450),
        inset_(plot.field ? 0 : 8) {
    const bool has_legend =
        std::ranges::any_of(plot.lines, [](const PlotLine& line) { return !line.label.empty(); });
    if (has_legend || plot.equal_scales || plot.field) right_ -= legend_width;
    add(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
        R"(font-family="sans-serif" font-size="12" text-anchor="middle">)",
        page_width, height_);
    add(R"(<rect width="100%" height="100%" fill="white"/>)");
    if (plot.field) draw_field(*plot.field);
    draw_axes(!plot.field);
    const double middle = (left + right_) / 2;
    add(R"(<text x="{}" y="26" font-size="15">{}</text>)", middle, escaped(plot.title, 70));
    add(R"(<text x="{}" y="{}">{}</text>)", middle, bottom_ + 42, escaped(plot.x.label, 80));
    add(R"svg(<text transform="translate(18 {}) rotate(-90)">{}</text>)svg", (top + bottom_) / 2,
        escaped(plot.y.label, 50));
    for (std::size_t i = 0; i < plot.lines.size(); ++i) draw_line(plot.lines[i], i);
    add("</svg>");
  }

  [[nodiscard]] const std::string& svg() const { return svg_; }
  [[nodiscard]] int height() const { return height_; }

 private:
  static constexpr double left = 92;
  static constexpr double top = 42;
  static constexpr double legend_width = 130;

  template <class... Args>
  void add(fmt::format_string<Args...> element, Args&&... args) {
    svg_ += fmt::format(element, std::forward<Args>(args)...) + '\n';
  }

  [[nodiscard]] double across(double place) const {
    return left + inset_ + (place * (right_ - left - (2 * inset_)));
  }
  [[nodiscard]] double down(double place) const {
    return bottom_ - inset_ - (place * (bottom_ - top - (2 * inset_)));
  }

  void draw_field(const PlotField& field) {
    add("{}",
        paint_field(field, {.left = left, .top = top, .width = right_ - left, .height = bottom_ - top}));
    const PlotBox bar{.left = right_ + 18, .top = top, .width = 18, .height = bottom_ - top};
    add("{}", paint_colour_bar(bar));
    for (const auto& [place, label] : colour_scale(field).ticks()) {
      add(R"(<path d="M{} {:.1f}h4" stroke="#444"/>)", bar.left + bar.width, down(place));
      add(R"(<text x="{}" y="{:.1f}" text-anchor="start">{}</text>)", bar.left + bar.width + 7,
          down(place) + 4, label);
    }
    add(R"svg(<text transform="translate({} {}) rotate(-90)">{}</text>)svg", bar.left + 88,
        (top + bottom_) / 2, escaped(field.colour.label, 50));
    if (std::ranges::none_of(field.values, [](double value) { return std::isnan(value); })) return;
    add(R"(<rect x="{}" y="{}" width="12" height="12" fill="{}"/>)", right_ - 4, bottom_ + 32,
        missing_colour);
    add(R"(<text x="{}" y="{}" text-anchor="start">{}</text>)", right_ + 14, bottom_ + 42,
        escaped(field.missing, 22));
  }

  void draw_axes(bool with_grid) {
    for (const auto& [place, label] : x_.ticks()) {
      if (with_grid) add(R"(<path d="M{:.1f} {}V{}" stroke="#e4e4e4"/>)", across(place), top, bottom_);
      add(R"(<path d="M{:.1f} {}v4" stroke="#444"/>)", across(place), bottom_);
      add(R"(<text x="{:.1f}" y="{}">{}</text>)", across(place), bottom_ + 19, label);
    }
    for (const auto& [place, label] : y_.ticks()) {
      if (with_grid) add(R"(<path d="M{} {:.1f}H{}" stroke="#e4e4e4"/>)", left, down(place), right_);
      add(R"(<path d="M{} {:.1f}h-4" stroke="#444"/>)", left, down(place));
      add(R"(<text x="{}" y="{:.1f}" text-anchor="end">{}</text>)", left - 8, down(place) + 4, label);
    }
    add(R"(<path d="M{} {}H{}V{}H{}Z" fill="none" stroke="#444"/>)", left, top, right_, bottom_, left);
  }

  void draw_line(const PlotLine& line, std::size_t index) {
    std::string path;
    std::vector<Point> run;
    for (std::size_t i = 0; i < line.x.size(); ++i) {
      const Point point{.x = across(x_.place(line.x[i])), .y = down(y_.place(line.y[i]))};
      if (std::isfinite(point.x) && std::isfinite(point.y)) {
        run.push_back(point);
        if (line.marked)
          add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2" fill="{}"/>)", point.x, point.y, colours.at(index));
      } else {
        trace_run(path, std::exchange(run, {}));
      }
    }
    trace_run(path, run);
    add(R"(<path class="line" d="{}" fill="none" stroke="{}" stroke-width="1.4" stroke-linejoin="round" )"
        R"(stroke-linecap="round"/>)",
        path, colours.at(index));
    if (line.label.empty()) return;
    const double row = top + 10 + (20 * static_cast<double>(index));
    add(R"(<path d="M{} {}h20" stroke="{}" stroke-width="2"/>)", right_ + 12, row, colours.at(index));
    add(R"(<text x="{}" y="{}" text-anchor="start">{}</text>)", right_ + 38, row + 4,
        escaped(line.label, 16));
  }

  PlotScale x_;
  PlotScale y_;
  int height_;
  /// Keeps a line at either end of its range off the frame.
  double inset_;
  double bottom_ = height_ - 56;
  double right_ = page_width - 28;
  std::string svg_;
};

}  // namespace

void check_plot_name(const Path& path) {
  const auto format = format_by_extension(path);
  require<FileError>(format == Format::svg || format == Format::png,
                     "{}: cannot draw in this kind of file; expected .svg or .png", path.string());
}

Document draw(const Plot& plot, const Path& path) {
  check_plot_name(path);
  require(plot.lines.size() <= Plot::most_lines, "a plot has {} lines; expected at most {}",
          plot.lines.size(), Plot::most_lines);
  for (const PlotLine& line : plot.lines) {
    require(line.x.size() == line.y.size(), "a line has {} x and {} y values", line.x.size(), line.y.size());
  }
  if (const auto& field = plot.field) {
    require(field->columns > 0 && !field->values.empty() && std::ssize(field->values) % field->columns == 0,
            "a field has {} values; expected whole rows of {}", field->values.size(), field->columns);
  }
  const Drawing drawing(plot);
  if (format_by_extension(path) == Format::svg) return {.path = path, .bytes = drawing.svg()};
  return {.path = path,
          .bytes = rasterise(drawing.svg(), png_zoom * page_width, png_zoom * drawing.height())};
}

}  // namespace lanewise::io
