// Arrays cross here as NumPy's, on the host. lanewise/_ensemble.py takes them to and from other libraries.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <cstring>

#include "bindings.hpp"
#include "lanewise/error.hpp"
#include "lanewise/orbit_reports.hpp"

namespace lanewise::python {
namespace {

using namespace orbits;
using Values = View<const double>;

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

std::vector<double> gathered(const Values& view, const Execution& execution = {}) {
  std::vector<double> values(view.size());
  if (!values.empty()) copy_into(view, View<double>(values.data(), view.shape), execution);
  return values;
}

/// A copy of a contiguous NumPy array, or nothing for None.
template <class T>
std::vector<T> vector_of(nb::handle array) {
  if (array.is_none()) return {};
  const auto memory = nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(array);
  std::vector<T> values(memory.nbytes() / sizeof(T));
  if (!values.empty())
    std::memcpy(static_cast<void*>(values.data()), memory.data(), values.size() * sizeof(T));
  return values;
}

/// A flat array of `Element` in a vector's memory, which `owner` keeps alive.
template <class Element, class T>
nb::object shared(const std::vector<T>& values, nb::handle owner) {
  constexpr std::size_t parts = sizeof(T) / sizeof(Element);  // NOLINT(bugprone-sizeof-expression)
  static T none{};
  return nb::ndarray<nb::numpy, Element>(const_cast<T*>(values.empty() ? &none : values.data()),
                                         {values.size() * parts}, owner)
      .cast(nb::rv_policy::reference);
}

template <class Element, class T>
nb::object owned(std::vector<T>& values) {
  auto* const held = new std::vector<T>(std::move(values));
  return shared<Element>(
      *held, nb::capsule(held, [](void* pointer) noexcept { delete static_cast<std::vector<T>*>(pointer); }));
}

nb::object owned(std::vector<double> values) {
  return owned<double>(values);
}

/// A file's names need not be UTF-8.
nb::list texts(const std::vector<std::string>& values) {
  nb::list list;
  for (const std::string& text : values)
    list.append(nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace")));
  return list;
}

template <class T>
void assign(T& target, const nb::dict& given, const char* name) {
  if (given.contains(name) && !given[name].is_none()) target = nb::cast<T>(given[name]);
}

/// From what `fields_of` gives, with no check of the values.
void make_systems(Systems* self, const nb::dict& fields) {
  const auto field = [&](const char* name) {
    return fields.contains(name) ? nb::object(fields[name]) : nb::none();
  };
  auto& [ensemble, labels, notes] = *new (self) Systems;
  assign(ensemble.systems, fields, "systems");
  assign(ensemble.bodies, fields, "width");
  assign(ensemble.gravity, fields, "G");
  ensemble.mass = vector_of<double>(field("mass"));
  ensemble.position = vector_of<double>(field("pos"));
  ensemble.velocity = vector_of<double>(field("vel"));
  ensemble.radius = vector_of<double>(field("radius"));
  ensemble.time = vector_of<double>(field("time"));
  ensemble.body_counts = vector_of<int>(field("bodies"));
  assign(labels.system_names, fields, "names");
  assign(labels.body_names, fields, "body_names");
  labels.swarm_ids = vector_of<Index>(field("ids"));
  labels.swarm_states = vector_of<int>(field("states"));
  labels.system_attributes = vector_of<double>(field("attributes"));
  labels.body_attributes = vector_of<double>(field("body_attributes"));
  assign(notes, fields, "notes");
}

nb::dict fields_of(nb::handle owner) {
  const auto& [ensemble, labels, notes] = nb::cast<const Systems&>(owner);
  nb::dict fields;
  fields["systems"] = ensemble.systems;
  fields["width"] = ensemble.bodies;
  fields["G"] = ensemble.gravity;
  for (const auto& [name, values] : {std::pair("mass", &ensemble.mass),
                                     {"pos", &ensemble.position},
                                     {"vel", &ensemble.velocity},
                                     {"radius", &ensemble.radius},
                                     {"time", &ensemble.time},
                                     {"attributes", &labels.system_attributes},
                                     {"body_attributes", &labels.body_attributes}})
    fields[name] = shared<double>(*values, owner);
  fields["bodies"] = shared<int>(ensemble.body_counts, owner);
  fields["ids"] = shared<Index>(labels.swarm_ids, owner);
  fields["states"] = shared<int>(labels.swarm_states, owner);
  fields["names"] = texts(labels.system_names);
  fields["body_names"] = texts(labels.body_names);
  fields["notes"] = texts(notes);
  return fields;
}

/// Empties the outcome.
nb::dict fields_of(Outcome outcome) {
  Result& result = outcome.result;
  Snapshots& snapshots = result.records.snapshots;
  nb::dict fields;
  for (const auto& [name, values] : {std::pair("energy_error", &result.energy_error),
                                     {"angular_momentum_error", &result.angular_momentum_error},
                                     {"megno", &result.megno},
                                     {"step", &result.step},
                                     {"radial_velocity", &result.radial_velocity},
                                     {"chi_square", &result.chi_square},
                                     {"snapshot_time", &snapshots.time},
                                     {"snapshot_pos", &snapshots.position},
                                     {"snapshot_vel", &snapshots.velocity}})
    fields[name] = owned<double>(*values);
  fields["status"] = owned<std::uint8_t>(result.status);
  fields["trusted"] = owned<std::uint8_t>(result.trusted);
  fields["transits"] = owned<std::uint8_t>(result.records.transits);
  fields["event_bodies"] = owned<int>(result.event_bodies);
  fields["steps"] = owned<Index>(result.steps);
  fields["snapshot_system"] = owned<Index>(snapshots.system);
  fields["utilisation"] = result.utilisation;
  fields["device"] = to_string(result.device);
  fields["ensemble"] =
      nb::cast(Systems{.ensemble = std::move(result.ensemble), .labels = std::move(outcome.labels)});
  return fields;
}

Options options_of(const nb::dict& given) {
  Options options{.method = parse_method(nb::cast<std::string>(given["method"])),
                  .step = vector_of<double>(given["step"]),
                  .snapshot_times = vector_of<double>(given["snapshot_times"]),
                  .radial_velocity_times = vector_of<double>(given["rv_times"])};
  assign(options.step_factor, given, "step_factor");
  assign(options.corrector, given, "corrector");
  assign(options.speed_of_light, given, "speed_of_light");
  assign(options.stops.min_distance, given, "min_distance");
  assign(options.stops.hill_radii, given, "hill_radii");
  assign(options.stops.max_distance, given, "max_distance");
  assign(options.stops.escape_distance, given, "escape_distance");
  assign(options.stops.orbit_crossing, given, "orbit_crossing");
  assign(options.stops.collisions, given, "collisions");
  assign(options.energy_tolerance, given, "energy_tolerance");
  assign(options.megno, given, "megno");
  assign(options.transits, given, "transits");
  return options;
}

Convention convention_of(std::string_view frame, std::string_view angles) {
  return {.frame = parse_frame(frame), .angles = parse_angle_unit(angles)};
}

Element element_named(std::string_view name) {
  const auto [element, unit] = parse_element(name);
  if (unit) throw InvalidArgument(std::string(name) + " has a unit; expected that in the argument angles");
  return element;
}

void set_elements(Systems& systems, const nb::dict& given, std::string_view frame, std::string_view angles,
                  const Execution& execution) {
  Elements elements;
  for (const auto [name, values] : given) {
    const Element element = element_named(nb::cast<std::string_view>(name));
    if (!elements.emplace(element, gathered(nb::cast<Values>(values))).second)
      throw InvalidArgument(std::string(to_string(element)) + " is given twice, under two names");
  }
  const nb::gil_scoped_release released;
  systems.ensemble =
      from_elements(std::move(systems.ensemble), elements, convention_of(frame, angles), execution);
}

nb::list get_elements(const Systems& systems, const std::vector<std::string>& names, std::string_view frame,
                      std::string_view angles, const Execution& execution) {
  std::vector<Element> wanted(names.size());
  std::ranges::transform(names, wanted.begin(), element_named);
  const Elements elements = without_gil(
      [&] { return to_elements(systems.ensemble, wanted, convention_of(frame, angles), execution); });
  nb::list arrays;
  for (const Element element : wanted) arrays.append(owned(elements.at(element)));
  return arrays;
}

Systems read(const Path& path, const nb::dict& given, const Execution& execution) {
  ReadOptions options;
  assign(options.frame, given, "frame");
  if (!given["angles"].is_none()) options.angles = parse_angle_unit(nb::cast<std::string>(given["angles"]));
  assign(options.gravity, given, "G");
  assign(options.time, given, "time");
  assign(options.hosts, given, "hosts");
  assign(options.copies, given, "copies");
  assign(options.seed, given, "seed");
  assign(options.star_mass, given, "star_mass");
  if (!given["decimal"].is_none()) options.csv.decimal_mark = nb::cast<std::string>(given["decimal"]).front();
  return without_gil([&] { return read_systems(path, options, execution); });
}

nb::dict run(const Systems& systems, nb::handle until, const nb::dict& given,
             const std::optional<Path>& output, std::optional<double> checkpoint,
             const Execution& execution) {
  const Options options = options_of(given);
  const std::vector<double> ends = vector_of<double>(until);
  return fields_of(without_gil([&] {
    return output ? integrate(systems, ends, options, {*output, checkpoint}, execution)
                  : integrate(systems, ends, options, execution);
  }));
}

/// The observations are (count, 3).
nb::dict run_fit(const Systems& systems, nb::handle transits, nb::handle velocities, bool free_offset,
                 const nb::dict& given, const Execution& execution) {
  const Options options = options_of(given);
  Observations observations{.radial_velocities = vector_of<Observations::RadialVelocity>(velocities),
                            .free_velocity_offset = free_offset};
  for (const auto& [body, time, sigma] : vector_of<std::array<double, 3>>(transits))
    observations.transits.push_back({.body = static_cast<int>(body), .time = time, .sigma = sigma});
  return fields_of(without_gil([&] { return fit(systems, observations, options, execution); }));
}

nb::object read_observed(const Path& path, bool are_transits) {
  if (!are_transits) {
    auto velocities = read_radial_velocities(path);
    return owned<double>(velocities);
  }
  std::vector<double> rows;
  for (const auto& [body, time, sigma] : read_transit_times(path))
    rows.insert(rows.end(), {static_cast<double>(body), time, sigma});
  return owned(std::move(rows));
}

/// A list of blocks, each a dictionary of columns.
nb::list query(const Path& path, const nb::dict& given, const Execution& execution) {
  Query query;
  const auto names = [&](const char* key) { return nb::cast<std::vector<std::string>>(given[key]); };
  for (const std::string& name : names("show")) query.subject = parse_subject(name);
  for (const std::string& name : names("events")) query.events.push_back(parse_status(name));
  for (const std::string& name : names("frame"))
    query.convention = convention_of(name, names("angles").at(0));
  if (!names("elements").empty()) query.elements.clear();
  for (const std::string& name : names("elements")) query.elements.push_back(element_named(name));
  for (const Index system : vector_of<Index>(given["systems"])) query.systems.emplace_back(system, system);
  query.names = names("names");
  query.bodies = vector_of<int>(given["bodies"]);
  assign(query.earliest, given, "earliest");
  assign(query.latest, given, "latest");
  std::vector<std::vector<Column>> blocks;
  without_gil([&] {
    tabulate(path, query, [&](const std::vector<Column>& block) { blocks.push_back(block); }, execution);
  });
  nb::list list;
  for (std::vector<Column>& block : blocks) {
    nb::dict columns;
    for (auto& [name, values] : block) {
      if (auto* numbers = std::get_if<0>(&values)) columns[name.c_str()] = owned<double>(*numbers);
      if (auto* counts = std::get_if<1>(&values)) columns[name.c_str()] = owned<Index>(*counts);
      if (auto* words = std::get_if<2>(&values)) columns[name.c_str()] = texts(*words);
    }
    list.append(columns);
  }
  return list;
}

void save(const io::Plot& picture, const Path& path) {
  io::write({}, {io::draw(picture, path)}, {});
}

void plot_system(const Path& path, const Systems& systems, const nb::dict& records, const std::string& show,
                 Index system, const std::vector<int>& bodies, std::string_view frame) {
  const Outcome outcome{.result = {.ensemble = systems.ensemble,
                                   .records = {.transits = vector_of<Transit>(records["transits"]),
                                               .snapshots = {vector_of<Index>(records["system"]),
                                                             vector_of<double>(records["time"]),
                                                             vector_of<double>(records["pos"]),
                                                             vector_of<double>(records["vel"])}}},
                        .labels = systems.labels};
  without_gil([&] { save(plot(outcome, {show, system, bodies, parse_frame(frame)}), path); });
}

MapOptions map_options_of(const nb::dict& given) {
  MapOptions options{.indicator = parse_indicator(nb::cast<std::string>(given["indicator"])),
                     .frame = parse_frame(nb::cast<std::string>(given["frame"]))};
  if (!given["x"].is_none()) options.x = parse_map_axis(nb::cast<std::string>(given["x"]));
  if (!given["y"].is_none()) options.y = parse_map_axis(nb::cast<std::string>(given["y"]));
  assign(options.system, given, "system");
  assign(options.until, given, "until");
  assign(options.orbits, given, "orbits");
  return options;
}

nb::tuple run_map(const Systems& systems, const nb::dict& axes, const nb::dict& given,
                  const Execution& execution) {
  const MapOptions options = map_options_of(axes);
  const Options integration = options_of(given);
  StabilityMap map =
      without_gil([&] { return stability_map(systems.ensemble, options, integration, execution); });
  const auto values_of = [](const MapAxis& axis) {
    std::vector<double> values(axis.count);
    for (Index index = 0; index < axis.count; ++index) values[index] = axis.value(index);
    return owned(std::move(values));
  };
  return nb::make_tuple(values_of(options.x), values_of(options.y), owned<double>(map.values),
                        fields_of({.result = std::move(map.result)}));
}

}  // namespace

void bind_orbits(nb::module_& module) {
  nb::class_<Systems>(module, "Systems")
      .def("__init__", &make_systems)
      .def("fields", [](nb::handle self) { return fields_of(self); })
      .def(
          "validate", [](const Systems& self) { validate(self.ensemble); }, WithoutGil())
      .def("set_elements", &set_elements)
      .def("elements", &get_elements)
      .def("select",
           [](const Systems& self, nb::handle indices) { return select(self, vector_of<Index>(indices)); })
      .def("after_orbits",
           [](const Systems& self, double count) { return owned(after_orbits(self.ensemble, count)); })
      .def(
          "write",
          [](const Systems& self, const Path& path, const Execution& execution) {
            write_systems(path, self, execution);
          },
          WithoutGil())
      .def("integrate", &run)
      .def("fit", &run_fit)
      .def("map", &run_map);
  module.attr("gravity_au_day") = gravity_au_day;
  module.def("gather", [](const Values& view, const Execution& execution) {
    return owned(without_gil([&] { return gathered(view, execution); }));
  });
  module.def("example_systems", [] { return Systems{.ensemble = example_system()}; });
  module.def("read_systems", &read);
  module.def("read_observed", &read_observed);
  module.def("read_run", [](const Path& path, const Execution& execution) {
    return fields_of(without_gil([&] { return read_run(path, {}, execution); }));
  });
  module.def("resume_run",
             [](const Path& path, std::optional<double> checkpoint, const Execution& execution) {
               return fields_of(without_gil([&] { return resume({path, checkpoint}, execution); }));
             });
  module.def("query_run", &query);
  module.def("plot_system", &plot_system);
  module.def("plot_map", [](const Path& path, const nb::dict& axes, nb::handle values) {
    save(plot(StabilityMap{
             .options = map_options_of(axes), .values = vector_of<double>(values), .result = {}}),
         path);
  });
}

}  // namespace lanewise::python
