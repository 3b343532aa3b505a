// The formats of Swarm-NG and TTVFast, which are both numbers with any white space between them.
#include <algorithm>
#include <cmath>

#include "core/context.hpp"
#include "core/require.hpp"
#include "core/text.hpp"
#include "io/orbits/readers.hpp"

namespace lanewise::orbits::files {
namespace {

constexpr std::string_view white_space = " \t\r\n\x1A";

class Words {
 public:
  explicit Words(const Path& path) : path_(path.string()) {
    const io::InputFile file(path);
    text_ = file.read_text(0, file.size());
    at_ = text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  }

  [[nodiscard]] bool done() const { return text_.find_first_not_of(white_space, at_) == std::string::npos; }
  /// No more words than this are left.
  [[nodiscard]] Index most_left() const { return static_cast<Index>(text_.size() - at_ + 1) / 2; }

  std::string_view next() {
    const auto is_space = [](char letter) { return static_cast<unsigned char>(letter) <= ' '; };
    while (at_ < text_.size() && is_space(text_[at_])) ++at_;
    const std::size_t first = at_;
    while (at_ < text_.size() && !is_space(text_[at_])) ++at_;
    return word_ = std::string_view(text_).substr(first, at_ - first);
  }

  template <class Number = double>
  Number number(std::string_view what) {
    std::string_view word = next();
    if (word.starts_with('+')) word.remove_prefix(1);
    Number value{};
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    expect(error == std::errc{} && end == word.end(), what);
    return value;
  }

  void append(std::vector<double>& values, Index count, std::string_view what) {
    for (Index i = 0; i < count; ++i) values.push_back(number(what));
  }

  /// Of the last word.
  void expect(bool condition, std::string_view what) const {
    if (condition) return;
    fail<FileError>("{}, line {}: found {}; expected {}", path_,
                    std::count(text_.data(), text_.data() + at_, '\n') + 1,
                    word_.empty() ? "the end of the file" : fmt::format("'{}'", printable(word_)), what);
  }

 private:
  std::string path_;
  std::string text_;
  std::size_t at_ = 0;
  std::string_view word_;
};

void append_line(std::string& text, std::string_view indent, const std::vector<double>& values, Index row,
                 Index width) {
  text += indent;
  for (Index i = 0; i < width; ++i) {
    if (i > 0) text += ' ';
    append_number(text, values[row * width + i]);
  }
  text += '\n';
}

}  // namespace

Systems read_swarm(const Path& path) {
  Words words(path);
  words.expect(words.next() == swarm_signature, swarm_signature);
  words.expect(words.number<int>("the format's version") == 2, "version 2 of the format");
  Systems systems;
  auto& [ensemble, labels, notes] = systems;
  ensemble.bodies = words.number<int>("the number of bodies");
  words.expect(ensemble.bodies >= 2 && ensemble.bodies <= max_bodies,
               fmt::format("2 to {} bodies", max_bodies));
  const auto count = [&](std::string_view what, Index least) {
    const auto value = words.number<Index>(what);
    words.expect(value >= least && value <= words.most_left(), fmt::format("{}, and a file that long", what));
    return value;
  };
  ensemble.systems = count("the number of systems", 1);
  const Index system_attributes = count("the number of a system's attributes", 0);
  const Index body_attributes = count("the number of a body's attributes", 0);

  ensemble.time.clear();
  for (Index system = 0; system < ensemble.systems; ++system) {
    labels.swarm_ids.push_back(words.number<Index>("a system's id"));
    words.append(ensemble.time, 1, "a time");
    words.expect(std::isfinite(ensemble.time.back()), "a finite time");
    labels.swarm_states.push_back(words.number<int>("a system's state: 0, 1 or -1"));
    words.append(labels.system_attributes, system_attributes, "a system's attribute");
    for (int body = 0; body < ensemble.bodies; ++body) {
      words.append(ensemble.mass, 1, "a mass");
      words.append(ensemble.position, 3, "a position");
      words.append(ensemble.velocity, 3, "a velocity");
      words.append(ensemble.radius, std::min<Index>(body_attributes, 1), "a radius");
      words.append(labels.body_attributes, body_attributes - 1, "a body's attribute");
    }
  }
  words.expect(words.next().empty(), fmt::format("the file to end after its {} systems", ensemble.systems));
  if (const auto off = std::ranges::count_if(labels.swarm_states, [](int state) { return state < 0; });
      off > 0)
    notes.push_back(
        fmt::format("{} of {} systems are disabled, and stay as they are", off, ensemble.systems));
  return systems;
}

void write_swarm(io::PendingFile& file, const Systems& systems, const Execution& execution) {
  const auto& [ensemble, labels, notes] = systems;
  const Context context(execution, Device::cpu());
  // Swarm-NG is built with one attribute of each kind, unless told otherwise.
  const bool is_native = !labels.swarm_ids.empty();
  const Index system_width = std::ssize(labels.system_attributes) / ensemble.systems;
  const Index body_width = std::ssize(labels.body_attributes) / (ensemble.systems * ensemble.bodies);
  const bool has_radius = !is_native || !ensemble.radius.empty();
  std::string text = fmt::format("{} 2\n{} {} {} {}\n\n", swarm_signature, ensemble.bodies, ensemble.systems,
                                 is_native ? system_width : 1, body_width + (has_radius ? 1 : 0));
  for (Index system = 0; system < ensemble.systems; ++system) {
    text +=
        fmt::format("\n{} {} {}\n", is_native ? labels.swarm_ids[system] : system, ensemble.time_of(system),
                    labels.swarm_states.empty() ? 0 : labels.swarm_states[system]);
    append_line(text, is_native ? "" : "0", labels.system_attributes, system, system_width);
    for (Index at = system * ensemble.bodies; at < (system + 1) * ensemble.bodies; ++at) {
      text += '\t';
      append_number(text, ensemble.mass[at] * ensemble.gravity);  // the format has G = 1
      append_line(text, "\n\t", ensemble.position, at, 3);
      append_line(text, "\t", ensemble.velocity, at, 3);
      text += '\t';
      if (has_radius) append_number(text, ensemble.radius.empty() ? 0 : ensemble.radius[at]);
      append_line(text, " ", labels.body_attributes, at, body_width);
      text += '\n';
    }
    if (text.size() < 1 << 16) continue;
    file.write(std::exchange(text, {}));
    context.report("writing", system, ensemble.systems);
  }
  file.write(text);
}

bool is_ttvfast(std::string_view start) {
  std::vector<std::size_t> counts;
  for (const std::string_view line : split(start, "\r\n")) {
    if (const std::size_t words = split(line, white_space).size(); words > 0) counts.push_back(words);
  }
  counts.resize(4);
  return counts == std::vector<std::size_t>{1, 1, 1, 6};
}

Systems read_ttvfast(const Path& path, const ReadOptions& options, const Execution& execution) {
  require<FileError>(options.frame.has_value(),
                     "{}: TTVFast's files do not name their frame; give the frame as jacobi, astrocentric or "
                     "cartesian",
                     path.string());
  const bool is_cartesian = options.frame == "cartesian";
  Words words(path);
  Ensemble ensemble{.systems = 1,
                    .bodies = 1,
                    .position = {0, 0, 0},
                    .velocity = {0, 0, 0},
                    .time = {options.time.value_or(0)},
                    .gravity = words.number("G")};
  words.append(ensemble.mass, 1, "the star's mass");
  Elements elements;
  for (; !words.done(); ++ensemble.bodies) {
    words.append(ensemble.mass, 1, "a planet's mass");
    if (is_cartesian) {
      words.append(ensemble.position, 3, "a position");
      words.append(ensemble.velocity, 3, "a velocity");
      continue;
    }
    for (const Element element :
         {Element::period, Element::e, Element::inc, Element::node, Element::peri, Element::mean_anomaly})
      words.append(elements[element], 1, fmt::format("a planet's {}", to_string(element)));
  }
  if (is_cartesian) return {.ensemble = std::move(ensemble)};
  Systems systems;
  Frame frame = parse_frame(options.frame.value_or(""));
  if (frame == Frame::jacobi) {
    frame = Frame::jacobi_wh;
    systems.notes.emplace_back("TTVFast's Jacobi elements are read in its own convention, jacobi-wh");
  }
  require(options.angles != AngleUnit::radians, "TTVFast's angles are in degrees");
  systems.ensemble = from_elements(std::move(ensemble), elements, {frame, AngleUnit::degrees}, execution);
  return systems;
}

}  // namespace lanewise::orbits::files
