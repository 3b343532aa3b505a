#include "lanewise/io.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>

#include "bindings.hpp"

namespace lanewise::python {
namespace {

io::Dataset read_dataset(const io::Path& kspace, const std::optional<io::Path>& trajectory,
                         const std::optional<io::Path>& maps, const std::optional<std::string>& units,
                         const std::vector<double>& field_of_view, const Shape& shape) {
  return io::read_dataset({.kspace = kspace,
                           .trajectory = trajectory,
                           .maps = maps,
                           .units = units ? std::optional(parse_trajectory_units(*units)) : std::nullopt,
                           .field_of_view = field_of_view,
                           .shape = shape});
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

nb::list list_frames(nb::handle dataset) {
  nb::list frames;
  for (const auto& [scan, maps] : nb::cast<const io::Dataset&>(dataset).frames) {
    frames.append(nb::make_tuple(share(std::optional(scan.kspace), dataset), share(scan.trajectory, dataset),
                                 scan.shape, share(maps, dataset), to_string(scan.units), scan.field_of_view,
                                 share(scan.calibration, dataset)));
  }
  return frames;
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
  nb::class_<io::Layout>(module, "Layout").doc() =
      "What an image's axes mean, and where it lies in the patient.";
  nb::class_<io::Dataset>(module, "Dataset")
      .def("frames", &list_frames)
      .def_ro("stack", &io::Dataset::stack)
      .def_ro("notes", &io::Dataset::notes);
  module.def("read_dataset", &read_dataset, WithoutGil());
  module.def(
      "read_array",
      [](const io::Path& path, std::string_view content) {
        return io::read_array(path, io::parse_content(content));
      },
      WithoutGil());
  module.def("read_trajectory", &io::read_trajectory<float>, WithoutGil());
  module.def("write_complex", &write<Complex64>, WithoutGil());
  module.def("write_real", &write<float>, WithoutGil());
  module.def("describe", &io::describe, WithoutGil());
}

}  // namespace lanewise::python
