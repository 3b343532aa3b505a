#include "bindings.hpp"
#include "lanewise/mri.hpp"
#include "lanewise/nufft.hpp"

namespace lanewise::python {
namespace {

template <class Operator, class Support>
nb::class_<Operator> bind_operator(nb::module_& module, const char* name) {
  return nb::class_<Operator>(module, name)
      .def(
          "__init__",
          [](Operator* self, const View<const float>& trajectory, const Support& support, double tolerance,
             std::string_view units, const std::vector<double>& field_of_view, const Execution& execution) {
            const NufftOptions options{.tolerance = tolerance,
                                       .units = parse_trajectory_units(units),
                                       .field_of_view = field_of_view};
            new (self) Operator(trajectory, support, options, execution);
          },
          WithoutGil())
      .def("forward", &Operator::forward, WithoutGil())
      .def("adjoint", &Operator::adjoint, WithoutGil())
      .def("normal", &Operator::normal, WithoutGil())
      .def_prop_ro("image_shape", &Operator::image_shape)
      .def_prop_ro("device", &Operator::device);
}

}  // namespace

void bind_operators(nb::module_& module) {
  bind_operator<Nufft, Shape>(module, "Nufft")
      .def("density_compensation", &Nufft::density_compensation, WithoutGil())
      .def_prop_ro("sample_shape", &Nufft::sample_shape);
  bind_operator<mri::Sense, View<const Complex64>>(module, "Sense")
      .def_prop_ro("sample_shape", &mri::Sense::kspace_shape);
}

}  // namespace lanewise::python
