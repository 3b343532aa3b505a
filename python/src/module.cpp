#include "bindings.hpp"
#include "core/context.hpp"
#include "lanewise/error.hpp"
#include "lanewise/version.hpp"

namespace lanewise::python {
namespace {

void bind_errors(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InvalidArgument& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    } catch (const OutOfMemory& error) {
      PyErr_SetString(PyExc_MemoryError, error.what());
    }
  });
  const nb::tuple bad_file = nb::make_tuple(nb::handle(PyExc_OSError), nb::handle(PyExc_ValueError));
  nb::exception<FileError>(module, "FileError", bad_file).doc() =
      "A file cannot be read, understood or written.";
  nb::exception<DeviceError>(module, "DeviceError", PyExc_RuntimeError).doc() =
      "The device asked for is absent, or it failed.";
}

auto list_devices() {
  std::vector<std::tuple<Device, std::string, Index>> rows;
  for (const DeviceInfo& info : devices()) rows.emplace_back(info.device, info.name, info.memory_bytes);
  return rows;
}

template <class T>
Array<T> allocate(const Shape& shape, Device device) {
  return Array<T>(shape, device);
}

/// Where a DLPack exporter keeps its elements, as the tuple that a `View` is read from.
auto view_of(const nb::ndarray<nb::ro>& array) {
  const Shape shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  const Shape strides(array.stride_ptr(), array.stride_ptr() + array.ndim());
  const bool on_gpu = array.device_type() == nb::device::cuda::value;
  return std::tuple(std::bit_cast<std::uintptr_t>(array.data()), nb::tuple(nb::cast(shape)), strides,
                    on_gpu ? Device::cuda(array.device_id()) : Device::cpu());
}

/// The same for an array on the host, by the quicker buffer protocol.
auto view_of_buffer(nb::handle array) {
  Py_buffer buffer{};
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_STRIDES) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> borrowed(&buffer, &PyBuffer_Release);
  Shape strides(buffer.strides, buffer.strides + buffer.ndim);
  for (Index& stride : strides) stride /= buffer.itemsize;
  return std::tuple(std::bit_cast<std::uintptr_t>(buffer.buf),
                    nb::tuple(nb::cast(Shape(buffer.shape, buffer.shape + buffer.ndim))), std::move(strides),
                    Device::cpu());
}

void synchronize(Device device, std::uintptr_t stream) {
  const Execution execution{.stream = std::bit_cast<void*>(stream)};
  Context(execution, device).synchronize();
}

void bind_devices(nb::module_& module) {
  module.def("devices", &list_devices, WithoutGil());
  module.def("parse_device", &parse_device);
  module.def("device_name", [](Device device) { return to_string(device); });
  module.def("release_cached_memory", &release_cached_memory, WithoutGil());
  module.def("allocate_complex64", &allocate<Complex64>, WithoutGil());
  module.def("allocate_complex128", &allocate<std::complex<double>>, WithoutGil());
  module.def("allocate_float32", &allocate<float>, WithoutGil());
  module.def("allocate_float64", &allocate<double>, WithoutGil());
  module.def("allocate_int32", &allocate<std::int32_t>, WithoutGil());
  module.def("allocate_int64", &allocate<std::int64_t>, WithoutGil());
  module.def("allocate_uint32", &allocate<std::uint32_t>, WithoutGil());
  module.def("allocate_uint64", &allocate<std::uint64_t>, WithoutGil());
  module.def("view_of", &view_of);
  module.def("view_of_buffer", &view_of_buffer);
  module.def("synchronize", &synchronize, WithoutGil());
}

}  // namespace
}  // namespace lanewise::python

NB_MODULE(_core, module) {
  // Other libraries, such as PyTorch, keep modules alive past the end, and nanobind would report that.
  nanobind::set_leak_warnings(false);
  module.attr("version") = lanewise::version();
  lanewise::python::bind_errors(module);
  lanewise::python::bind_devices(module);
  lanewise::python::bind_operators(module);
  lanewise::python::bind_fft(module);
  lanewise::python::bind_nudft(module);
  lanewise::python::bind_convolve(module);
  lanewise::python::bind_linalg(module);
  lanewise::python::bind_roots(module);
  lanewise::python::bind_sort(module);
  lanewise::python::bind_warp(module);
  lanewise::python::bind_wavefront(module);
  lanewise::python::bind_orbits(module);
  lanewise::python::bind_io(module);
  lanewise::python::bind_mri(module);
  lanewise::python::bind_calibration(module);
}
