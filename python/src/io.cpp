#include "lanewise/io.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "lanewise/partial_fourier.hpp"
#include "lanewise/report.hpp"
#include "layout_state.hpp"

namespace lanewise::python {
namespace {

using OptionalPath = std::optional<io::Path>;

void make_files(io::ScanFiles* self, const io::Path& kspace, const OptionalPath& trajectory,
                const OptionalPath& maps, const std::optional<std::string>& units,
                const std::vector<double>& field_of_view, const Shape& shape) {
  new (self) io::ScanFiles{.kspace = kspace,
                           .trajectory = trajectory,
                           .maps = maps,
                           .units = units ? std::optional(parse_trajectory_units(*units)) : std::nullopt,
                           .field_of_view = field_of_view,
                           .shape = shape};
}

void choose_parts(io::ScanFiles& files, std::optional<int> measurement, Index frames,
                  std::optional<bool> partial_fourier, bool keep_patient) {
  files.measurement = measurement;
  files.frames = frames;
  files.partial_fourier = partial_fourier;
  files.keep_patient = keep_patient;
}

void set_noise(io::ScanFiles& files, const OptionalPath& noise, bool whiten, std::optional<double> level) {
  files.noise = noise;
  files.whiten = whiten;
  files.noise_level = level;
}

void set_images(io::ScanFiles& files, const OptionalPath& anatomy, const OptionalPath& field_map,
                const OptionalPath& times, std::optional<double> dwell_time,
                std::optional<double> start_time) {
  files.anatomy = anatomy;
  files.field_map = field_map;
  files.times = times;
  files.dwell_time = dwell_time;
  files.start_time = start_time;
}

/// A read-only NumPy array that keeps `owner` alive, or None.
template <class T>
nb::object share(const std::optional<View<const T>>& view, nb::handle owner) {
  if (!view) return nb::none();
  const std::vector<std::size_t> lengths(view->shape.begin(), view->shape.end());
  return nb::ndarray<nb::numpy, const T>(view->data, lengths.size(), lengths.data(), owner,
                                         view->strides.data())
      .cast(nb::rv_policy::reference);
}

nb::tuple read_frame(const io::Dataset& dataset, Index index, const Execution& execution) {
  auto read = std::make_unique<io::Frame>();
  {
    const nb::gil_scoped_release released;
    *read = dataset.frames.read(index, execution);
  }
  const io::Frame& frame = *read;
  const mri::Scan& scan = frame.scan;
  const nb::capsule owner(read.release(),
                          [](void* pointer) noexcept { delete static_cast<io::Frame*>(pointer); });
  return nb::make_tuple(share(std::optional(scan.kspace), owner), share(scan.trajectory, owner), scan.shape,
                        share(frame.maps, owner), to_string(scan.units), scan.field_of_view,
                        share(scan.calibration, owner), share(scan.noise, owner), scan.noise_level,
                        share(frame.anatomy, owner), share(frame.field_map, owner), share(scan.times, owner),
                        scan.dwell_time, scan.start_time);
}

void complete_partial_fourier(const View<const Complex64>& images, const View<const Complex64>& kspace,
                              const View<Complex64>& result, const Execution& execution) {
  copy_into(images, result, execution);
  mri::complete_partial_fourier(result, kspace, execution);
}

void write_report(const io::Path& path, const View<const Complex64>& image,
                  const std::optional<io::Layout>& layout, const io::Facts& summary,
                  const std::optional<View<const Complex64>>& maps,
                  const std::optional<View<const float>>& trajectory,
                  const std::optional<View<const Complex64>>& kspace, const std::vector<double>& residuals,
                  const std::vector<std::pair<std::string, double>>& timings,
                  const std::vector<std::string>& notes, const Execution& execution) {
  io::Report report{.image = image,
                    .layout = layout.value_or(io::Layout{}),
                    .summary = summary,
                    .maps = maps,
                    .trajectory = trajectory,
                    .kspace = kspace,
                    .residuals = residuals,
                    .notes = notes};
  for (const auto& [stage, seconds] : timings) report.timings.push_back({.stage = stage, .seconds = seconds});
  io::write({}, {io::render(report, path)}, execution);
}

template <class T>
void write(const io::Path& path, const View<const T>& values, std::string_view content,
           const std::optional<io::Layout>& known, const Execution& execution) {
  io::Layout layout = known.value_or(io::Layout{});
  layout.content = io::parse_content(content);
  io::write({{.path = path, .values = values, .layout = layout}}, execution);
}

}  // namespace

void bind_io(nb::module_& module) {
  nb::class_<io::Layout>(module, "Layout",
                         "What an image's axes mean, where it lies in the patient, and how it was made.")
      .def_ro("settings", &io::Layout::settings)
      .def("__getstate__", &state::save<io::Layout>)
      .def("__setstate__", [](io::Layout* self, nb::handle saved) {
        io::Layout layout;
        state::restore(saved, layout);
        new (self) io::Layout(std::move(layout));
      });
  nb::class_<io::ScanFiles>(module, "ScanFiles")
      .def("__init__", &make_files)
      .def("choose_parts", &choose_parts)
      .def("set_noise", &set_noise)
      .def("set_images", &set_images);
  nb::class_<io::Dataset>(module, "Dataset")
      .def("frame", &read_frame)
      .def_ro("stack", &io::Dataset::stack)
      .def_ro("notes", &io::Dataset::notes);
  module.def("read_dataset", &io::read_dataset, WithoutGil());
  module.def(
      "read_array",
      [](const io::Path& path, std::string_view content) {
        return io::read_array(path, io::parse_content(content));
      },
      WithoutGil());
  module.def("read_trajectory", &io::read_trajectory<float>, WithoutGil());
  module.def("write_complex", &write<Complex64>, WithoutGil());
  module.def("write_real", &write<float>, WithoutGil());
  module.def("write_report", &write_report, WithoutGil());
  module.def("complete_partial_fourier", &complete_partial_fourier, WithoutGil());
  module.def("describe", &io::describe, WithoutGil());
}

}  // namespace lanewise::python
