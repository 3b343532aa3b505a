#pragma once

#include "casters.hpp"

namespace lanewise::python {

void bind_operators(nb::module_& module);
void bind_fft(nb::module_& module);
void bind_nudft(nb::module_& module);
void bind_convolve(nb::module_& module);
void bind_linalg(nb::module_& module);
void bind_roots(nb::module_& module);
void bind_sort(nb::module_& module);
void bind_warp(nb::module_& module);
void bind_wavefront(nb::module_& module);
void bind_orbits(nb::module_& module);
void bind_io(nb::module_& module);
void bind_mri(nb::module_& module);
void bind_calibration(nb::module_& module);

}  // namespace lanewise::python
