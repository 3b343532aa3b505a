#include "lanewise/nudft.hpp"

#include "bindings.hpp"

namespace lanewise::python {
namespace {

using Doubles = std::optional<View<const double>>;

/// A view from Python carries no type: the caller says which precision it has.
template <class T, class Void>
View<T> typed(const View<Void>& view) {
  return {static_cast<T*>(view.data), view.shape, view.strides, view.device};
}

void make_sum(Nudft* self, const View<const void>& trajectory, bool is_double, const Shape& shape,
              std::string_view units, const std::vector<double>& field_of_view,
              const std::optional<View<const std::complex<double>>>& basis, const Doubles& positions,
              const Doubles& field_map, const Doubles& times, const Execution& execution) {
  const NudftOptions options{.units = parse_trajectory_units(units),
                             .field_of_view = field_of_view,
                             .basis = basis,
                             .positions = positions,
                             .field_map = field_map,
                             .times = times};
  if (is_double) {
    new (self) Nudft(typed<const double>(trajectory), shape, options, execution);
  } else {
    new (self) Nudft(typed<const float>(trajectory), shape, options, execution);
  }
}

template <class T>
using Method = void (Nudft::*)(const View<const std::complex<T>>&, const View<std::complex<T>>&,
                               const Execution&) const;

template <Method<float> single, Method<double> twofold>
void apply(const Nudft& sum, bool is_double, const View<const void>& in, const View<void>& out,
           const Execution& execution) {
  if (is_double) {
    (sum.*twofold)(typed<const std::complex<double>>(in), typed<std::complex<double>>(out), execution);
  } else {
    (sum.*single)(typed<const Complex64>(in), typed<Complex64>(out), execution);
  }
}

void toeplitz_kernel(const Nudft& sum, bool is_double, const View<void>& out, const Execution& execution) {
  if (is_double) {
    sum.toeplitz_kernel(typed<std::complex<double>>(out), execution);
  } else {
    sum.toeplitz_kernel(typed<Complex64>(out), execution);
  }
}

}  // namespace

void bind_nudft(nb::module_& module) {
  nb::class_<Nudft>(module, "Nudft")
      .def("__init__", &make_sum, WithoutGil())
      .def("forward", &apply<&Nudft::forward, &Nudft::forward>, WithoutGil())
      .def("adjoint", &apply<&Nudft::adjoint, &Nudft::adjoint>, WithoutGil())
      .def("normal", &apply<&Nudft::normal, &Nudft::normal>, WithoutGil())
      .def("toeplitz_kernel", &toeplitz_kernel, WithoutGil())
      .def_prop_ro("image_shape", &Nudft::image_shape)
      .def_prop_ro("sample_shape", &Nudft::sample_shape)
      .def_prop_ro("kernel_shape", &Nudft::kernel_shape)
      .def_prop_ro("device", &Nudft::device);
}

}  // namespace lanewise::python
