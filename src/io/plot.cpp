#include "lanewise/plot.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "io/format.hpp"
#include "io/plot_scale.hpp"
#include "io/rasterise.hpp"

namespace lanewise::io {
namespace {

constexpr int page_width = 800;
constexpr int page_height = 450;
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

class Drawing {
 public:
  explicit Drawing(const Plot& plot)
      : x_(plot, &PlotLine::x, plot.x.logarithmic, false), y_(plot, &PlotLine::y, plot.y.logarithmic, true) {
    const bool has_legend =
        std::ranges::any_of(plot.lines, [](const PlotLine& line) { return !line.label.empty(); });
    if (has_legend) right_ -= legend_width;
    add(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
        R"(font-family="sans-serif" font-size="12" text-anchor="middle">)",
        page_width, page_height);
    add(R"(<rect width="100%" height="100%" fill="white"/>)");
    draw_axes();
    const double middle = (left + right_) / 2;
    add(R"(<text x="{}" y="26" font-size="15">{}</text>)", middle, escaped(plot.title, 70));
    add(R"(<text x="{}" y="{}">{}</text>)", middle, bottom + 42, escaped(plot.x.label, 80));
    add(R"svg(<text transform="translate(18 {}) rotate(-90)">{}</text>)svg", (top + bottom) / 2,
        escaped(plot.y.label, 50));
    for (std::size_t i = 0; i < plot.lines.size(); ++i) draw_line(plot.lines[i], i);
    add("</svg>");
  }

  [[nodiscard]] const std::string& svg() const { return svg_; }

 private:
  static constexpr double left = 92;
  static constexpr double top = 42;
  static constexpr double bottom = page_height - 56;
  static constexpr double legend_width = 130;
  /// Keeps a line at either end of its range off the frame.
  static constexpr double inset = 8;

  template <class... Args>
  void add(fmt::format_string<Args...> element, Args&&... args) {
    svg_ += fmt::format(element, std::forward<Args>(args)...) + '\n';
  }

  [[nodiscard]] double across(double place) const {
    return left + inset + (place * (right_ - left - (2 * inset)));
  }
  static double down(double place) { return bottom - inset - (place * (bottom - top - (2 * inset))); }

  void draw_axes() {
    for (const auto& [place, label] : x_.ticks()) {
      add(R"(<path d="M{:.1f} {}V{}" stroke="#e4e4e4"/>)", across(place), top, bottom);
      add(R"(<path d="M{:.1f} {}v4" stroke="#444"/>)", across(place), bottom);
      add(R"(<text x="{:.1f}" y="{}">{}</text>)", across(place), bottom + 19, label);
    }
    for (const auto& [place, label] : y_.ticks()) {
      add(R"(<path d="M{} {:.1f}H{}" stroke="#e4e4e4"/>)", left, down(place), right_);
      add(R"(<path d="M{} {:.1f}h-4" stroke="#444"/>)", left, down(place));
      add(R"(<text x="{}" y="{:.1f}" text-anchor="end">{}</text>)", left - 8, down(place) + 4, label);
    }
    add(R"(<path d="M{} {}H{}V{}H{}Z" fill="none" stroke="#444"/>)", left, top, right_, bottom, left);
  }

  void draw_line(const PlotLine& line, std::size_t index) {
    std::string path;
    std::vector<Point> run;
    for (std::size_t i = 0; i < line.x.size(); ++i) {
      const Point point{.x = across(x_.place(line.x[i])), .y = down(y_.place(line.y[i]))};
      if (std::isfinite(point.x) && std::isfinite(point.y)) {
        run.push_back(point);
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
  const Drawing drawing(plot);
  if (format_by_extension(path) == Format::svg) return {.path = path, .bytes = drawing.svg()};
  return {.path = path, .bytes = rasterise(drawing.svg(), png_zoom * page_width, png_zoom * page_height)};
}

}  // namespace lanewise::io
