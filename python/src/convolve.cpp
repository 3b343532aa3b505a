#include "lanewise/convolve.hpp"

#include "bindings.hpp"

namespace lanewise::python {
namespace {

template <class T>
void bind_convolver(nb::module_& module, const char* name) {
  nb::class_<Convolver<T>>(module, name)
      .def(
          "__init__",
          [](Convolver<T>* self, const View<const T>& kernel, const Shape& shape, int mode,
             const std::vector<int>& axes, const Execution& execution) {
            new (self) Convolver<T>(kernel, shape, {.mode = static_cast<ConvolveMode>(mode), .axes = axes},
                                    execution);
          },
          WithoutGil())
      .def("apply", &Convolver<T>::apply, WithoutGil())
      .def_prop_ro("result_shape", &Convolver<T>::result_shape)
      .def_prop_ro("device", &Convolver<T>::device);
}

}  // namespace

void bind_convolve(nb::module_& module) {
  module.def("parse_convolve_mode",
             [](std::string_view name) { return static_cast<int>(parse_convolve_mode(name)); });
  bind_convolver<float>(module, "Convolver_float32");
  bind_convolver<double>(module, "Convolver_float64");
  bind_convolver<Complex64>(module, "Convolver_complex64");
  bind_convolver<std::complex<double>>(module, "Convolver_complex128");
}

}  // namespace lanewise::python
