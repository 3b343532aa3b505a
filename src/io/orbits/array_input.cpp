// Systems from one array, or from the named arrays of a .npz or .mat file.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/require.hpp"
#include "io/orbits/readers.hpp"
#include "io/variables.hpp"

namespace lanewise::orbits::files {
namespace {

class NamedArrays {
 public:
  explicit NamedArrays(Path path) : path_(std::move(path)), left_(io::list_variables(path_)) {}

  [[nodiscard]] const std::vector<io::Variable>& left() const { return left_; }

  /// The first of these that is there, or an empty array.
  Array<double> take(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      if (std::erase_if(left_, [&](const io::Variable& variable) { return variable.name == name; }) > 0)
        return io::read_real_array<double>(io::with_variable(path_, name));
    }
    return {};
  }

 private:
  Path path_;
  std::vector<io::Variable> left_;
};

/// An array with one `row` serves every system.
std::vector<double> spread(const Array<double>& array, std::string_view name, Index systems,
                           const Shape& row) {
  std::vector<double> values;
  if (array.empty()) return values;
  Shape whole = row;
  whole.insert(whole.begin(), systems);
  const auto fits = [&](const Shape& shape) {
    return View<const double>(nullptr, shape).squeezed().shape == array.view().squeezed().shape;
  };
  require(fits(whole) || fits(row), "{} has shape {}; expected {}", name, array.shape(), whole);
  for (Index copy = fits(whole) ? 1 : systems; copy > 0; --copy)
    values.insert(values.end(), array.data(), array.data() + array.size());
  return values;
}

}  // namespace

Systems read_npy(const Path& path, const ReadOptions& options, const Execution& execution) {
  const Array<double> array = io::read_real_array<double>(path);
  Shape shape = array.shape();
  if (shape.size() == 2) shape.insert(shape.begin(), 1);
  require(
      shape.size() == 3 && shape[1] <= max_bodies && (shape[2] == 7 || shape[2] == 8),
      "the shape is {}; expected (system, body, 7) for m, x, y, z, vx, vy, vz, or 8 with the radius, and at "
      "most {} bodies",
      array.shape(), max_bodies);
  require(options.frame.has_value() == options.angles.has_value(),
          "an array of elements needs both its frame and its angles' unit");
  Ensemble ensemble{.systems = shape[0],
                    .bodies = static_cast<int>(shape[1]),
                    .time = {options.time.value_or(0)},
                    .gravity = options.gravity.value_or(1)};
  constexpr std::array order{Element::a,    Element::e,    Element::inc,
                             Element::node, Element::peri, Element::mean_anomaly};
  Elements elements;
  for (Index at = 0; at < shape[0] * shape[1]; ++at) {
    const double* const row = array.data() + at * shape[2];
    ensemble.mass.push_back(row[0]);
    if (shape[2] == 8) ensemble.radius.push_back(row[7]);
    if (!options.frame) {
      ensemble.position.insert(ensemble.position.end(), row + 1, row + 4);
      ensemble.velocity.insert(ensemble.velocity.end(), row + 4, row + 7);
    } else if (at % shape[1] > 0) {
      for (Index column = 1; const Element element : order) elements[element].push_back(row[column++]);
    } else {
      require(row[1] == 0, "system {}, body 0: a is {}; expected the star, with 0", at / shape[1], row[1]);
    }
  }
  if (!options.frame || !options.angles) return {.ensemble = std::move(ensemble)};
  return {.ensemble = from_elements(std::move(ensemble), elements,
                                    {parse_frame(*options.frame), *options.angles}, execution)};
}

Systems read_variables(const Path& path, const ReadOptions& options, const Execution& execution) {
  NamedArrays arrays(path);
  const std::string listing = io::listing(arrays.left());
  const Array<double> mass = arrays.take({"mass", "m"});
  require(!mass.empty() && !mass.shape().empty() && mass.shape().back() <= max_bodies,
          "holds {}; expected mass (system, body), with pos and vel or with elements", listing);
  Systems read;
  Ensemble& ensemble = read.ensemble;
  const Index bodies = mass.shape().back();
  ensemble = {.systems = mass.size() / bodies, .bodies = static_cast<int>(bodies)};
  const Array<double> position = arrays.take({"pos", "position"});
  for (const io::Variable& variable : arrays.left()) {
    if (position.empty() && variable.shape.size() == 2 && find_element(variable.name))
      ensemble.systems = std::max(ensemble.systems, variable.shape[0]);
  }
  const Index systems = ensemble.systems = std::max(ensemble.systems, position.size() / (3 * bodies));
  ensemble.mass = spread(mass, "mass", systems, {bodies});
  ensemble.radius = spread(arrays.take({"radius"}), "radius", systems, {bodies});
  ensemble.time = spread(arrays.take({"time"}), "time", systems, {});
  if (ensemble.time.empty()) ensemble.time = {options.time.value_or(0)};
  const std::vector<double> gravity = spread(arrays.take({"G"}), "G", 1, {});
  ensemble.gravity = gravity.empty() ? options.gravity.value_or(1) : gravity.front();
  for (const double count : spread(arrays.take({"bodies"}), "bodies", systems, {})) {
    require(count >= 0 && count <= max_bodies && count == std::floor(count),
            "bodies holds {}; expected a count", count);
    ensemble.body_counts.push_back(static_cast<int>(count));
  }
  if (position.empty()) {
    Elements elements;
    for (const io::Variable& variable : std::vector(arrays.left())) {
      const auto name = find_element(variable.name);
      if (!name) continue;
      add_element(elements, *name, variable.name,
                  spread(arrays.take({variable.name}), variable.name, systems, {bodies - 1}), options);
    }
    if (!options.frame) fail("holds no pos, and elements need a frame; give it as {}", frame_choices);
    ensemble = from_elements(std::move(ensemble), elements, {parse_frame(*options.frame), AngleUnit::radians},
                             execution);
  } else {
    ensemble.position = spread(position, "pos", systems, {bodies, 3});
    ensemble.velocity = spread(arrays.take({"vel", "velocity"}), "vel", systems, {bodies, 3});
  }
  for (const io::Variable& variable : arrays.left())
    read.notes.push_back(fmt::format("the array '{}' is not used", variable.name));
  return read;
}

void add_element(Elements& elements, ElementName name, std::string_view spelling, std::vector<double> values,
                 const ReadOptions& options) {
  if (is_angle(name.element)) {
    const auto unit = name.unit ? name.unit : options.angles;
    require(unit.has_value(), "the angle '{0}' has no unit; call it {0}_deg or {0}_rad", spelling);
    for (double& value : values) value *= unit == AngleUnit::degrees ? std::numbers::pi / 180 : 1;
  }
  require(elements.emplace(name.element, std::move(values)).second,
          "{} is given twice, the second time as '{}'", to_string(name.element), spelling);
}

}  // namespace lanewise::orbits::files
