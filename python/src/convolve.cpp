#include "lanewise/convolve.hpp"

#include "bindings.hpp"
#include "numpy_array.hpp"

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

template <class T>
nb::object convolve_as(const NumpyArray& x, const NumpyArray& h, std::string_view mode) {
  constexpr Index most_elements = 4096;
  if (!h.holds<T>()) return nb::none();
  const auto signal = x.view<const T>();
  const auto kernel = h.view<const T>();
  if (std::min(signal.size(), kernel.size()) == 0 || signal.size() * kernel.size() > 64 * most_elements ||
      signal.size() + kernel.size() > most_elements) {
    return nb::none();
  }
  const Execution execution{.device = Device::cpu(), .threads = 1};
  const Convolver<T> plan(kernel, signal.shape, {.mode = parse_convolve_mode(mode)}, execution);
  auto [result, view] = new_numpy_array<T>(plan.result_shape());
  plan.apply(signal, view, execution);
  return std::move(result);
}

/// For calls that must cost little. None unless both are small NumPy arrays of one type that needs no copy.
nb::object convolve_small(nb::handle signal, nb::handle kernel, std::string_view mode) {
  const NumpyArray x(signal);
  const NumpyArray h(kernel);
  if (x.holds<float>()) return convolve_as<float>(x, h, mode);
  if (x.holds<double>()) return convolve_as<double>(x, h, mode);
  if (x.holds<Complex64>()) return convolve_as<Complex64>(x, h, mode);
  return x.holds<std::complex<double>>() ? convolve_as<std::complex<double>>(x, h, mode) : nb::none();
}

}  // namespace

void bind_convolve(nb::module_& module) {
  module.def("parse_convolve_mode",
             [](std::string_view name) { return static_cast<int>(parse_convolve_mode(name)); });
  module.def("convolve_small", &convolve_small, nb::arg().none(), nb::arg().none(), nb::arg());
  bind_convolver<float>(module, "Convolver_float32");
  bind_convolver<double>(module, "Convolver_float64");
  bind_convolver<Complex64>(module, "Convolver_complex64");
  bind_convolver<std::complex<double>>(module, "Convolver_complex128");
}

}  // namespace lanewise::python
