#include "bindings.hpp"
#include "lanewise/mri.hpp"
#include "lanewise/nufft.hpp"

namespace lanewise::python {
namespace {

template <class Operator, class Real, class Support>
nb::class_<Operator> bind_operator(nb::module_& module, const char* name) {
  return nb::class_<Operator>(module, name)
      .def(
          "__init__",
          [](Operator* self, const View<const Real>& trajectory, const Support& support, double tolerance,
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

template <class Real>
void bind_nufft(nb::module_& module, const char* name) {
  using Plan = BasicNufft<Real>;
  bind_operator<Plan, Real, Shape>(module, name)
      .def("density_compensation", &Plan::density_compensation, WithoutGil())
      .def_prop_ro("sample_shape", &Plan::sample_shape);
}

}  // namespace

void bind_operators(nb::module_& module) {
  bind_nufft<float>(module, "Nufft");
  bind_nufft<double>(module, "NufftDouble");
  bind_operator<mri::Sense, float, View<const Complex64>>(module, "Sense")
      .def_prop_ro("sample_shape", &mri::Sense::kspace_shape);
}

}  // namespace lanewise::python
