#include "lanewise/linalg.hpp"

#include <nanobind/stl/filesystem.h>

#include <algorithm>

#include "bindings.hpp"
#include "lanes/staging.hpp"
#include "lanewise/matrix_files.hpp"
#include "numpy_array.hpp"

namespace lanewise::python {
namespace {

using linalg::Matrix;
using linalg::Outcome;
using linalg::Report;

/// A view, and whether its integers have 64 bits.
using IndexArgument = std::tuple<View<const Index>, bool>;
/// In the order of `linalg::Options`.
using OptionsArgument = std::tuple<std::string, std::optional<double>, std::optional<double>,
                                   std::optional<Index>, double, bool, bool>;

linalg::Indices as_indices(const IndexArgument& argument) {
  const auto& [view, wide] = argument;
  if (wide) return view;
  return View<const std::int32_t>(reinterpret_cast<const std::int32_t*>(view.data), view.shape, view.strides,
                                  view.device);
}

linalg::Options as_options(const OptionsArgument& argument) {
  const auto& [method, tolerance, step_tolerance, iterations, weight, precondition, check_symmetry] =
      argument;
  return {linalg::parse_method(method),
          tolerance,
          step_tolerance,
          iterations,
          weight,
          precondition,
          check_symmetry};
}

/// `function` is given the addresses of x and y, and their device. The caller keeps it alive.
template <class T>
linalg::Operator<T> as_operator(Index size, nb::handle function,
                                const std::optional<View<const T>>& diagonal) {
  const auto apply = [function](const View<const T>& x, const View<T>& y) {
    const nb::gil_scoped_acquire gil;
    function(std::bit_cast<std::uintptr_t>(x.data), std::bit_cast<std::uintptr_t>(y.data), x.device);
  };
  return {.size = size, .apply = apply, .diagonal = diagonal};
}

/// For calls that must cost little. None unless it is one small matrix on the CPU, and a NumPy vector of its
/// type.
template <class T>
nb::object multiply_small(const Matrix<T>& matrix, nb::handle vector) {
  constexpr Index longest = 256;
  const NumpyArray x(vector);
  const Shape& shape = matrix.shape();
  if (!x.holds<T>() || matrix.device().is_cuda() || shape.size() != 2 ||
      std::max(shape[0], shape[1]) > longest)
    return nb::none();
  const auto source = x.view<const T>();
  if (source.rank() != 1) return nb::none();
  auto [result, target] = new_numpy_array<T>({shape[0]});
  matrix.multiply(source, target, {.threads = 1});
  return std::move(result);
}

template <class T>
void bind_matrix(nb::module_& module, const std::string& dtype) {
  nb::class_<Matrix<T>>(module, ("Matrix_" + dtype).c_str())
      .def(nb::init<const View<const T>&, const Execution&>(), WithoutGil())
      .def_static(
          "sparse",
          [](const Shape& shape, const IndexArgument& starts, const IndexArgument& columns,
             const View<const T>& values, const Execution& execution) {
            return Matrix<T>(linalg::Csr<T>{shape, as_indices(starts), as_indices(columns), values},
                             execution);
          },
          WithoutGil())
      .def_static(
          "operator",
          [](Index size, nb::handle function, const std::optional<View<const T>>& diagonal,
             const Execution& execution) {
            return Matrix<T>(as_operator<T>(size, function, diagonal), execution);
          },
          WithoutGil())
      .def("multiply", &Matrix<T>::multiply, WithoutGil())
      .def("multiply_small", &multiply_small<T>, nb::arg().none())
      .def(
          "solve",
          [](const Matrix<T>& matrix, const View<const T>& b, const std::optional<View<const T>>& guess,
             std::optional<const Matrix<T>*> preconditioner, const View<T>& x, const OptionsArgument& options,
             const Execution& execution) {
            return matrix.solve({b, guess, preconditioner.value_or(nullptr)}, x, as_options(options),
                                execution);
          },
          WithoutGil())
      .def_prop_ro("device", &Matrix<T>::device);
}

/// Unlike `copy_into`, it does not wait for a GPU.
void queue_copy(const View<const void>& from, const View<void>& to, int element_bytes,
                const Execution& execution) {
  copy_view(Context(execution, to.device.is_cuda() ? to.device : from.device), from, to, element_bytes);
}

template <class T>
Array<T> copy_of(const std::vector<T>& values) {
  Array<T> array({std::ssize(values)});
  std::ranges::copy(values, array.data());
  return array;
}

template <class T, auto member>
Array<T> field_of(const std::vector<Outcome>& systems) {
  Array<T> values({std::ssize(systems)});
  std::ranges::transform(systems, values.data(),
                         [](const Outcome& outcome) { return static_cast<T>(outcome.*member); });
  return values;
}

auto fields_of(const Report& report) {
  const std::vector<Outcome> systems = report.systems();
  return std::tuple(field_of<std::uint8_t, &Outcome::status>(systems),
                    field_of<std::int32_t, &Outcome::iterations>(systems),
                    field_of<double, &Outcome::residual>(systems),
                    field_of<std::int32_t, &Outcome::row>(systems));
}

template <class T>
Array<T> values_of(const io::MatrixFile& file) {
  return file.is_sparse() ? file.entries<T>() : file.dense<T>();
}

void bind_files(nb::module_& module) {
  nb::class_<io::MatrixFile>(module, "MatrixFile")
      .def(
          "__init__",
          [](io::MatrixFile* self, const io::Path& path, std::optional<char> mark,
             const Execution& execution) {
            new (self) io::MatrixFile(path, {.csv = {.decimal_mark = mark}}, execution);
          },
          WithoutGil())
      .def_prop_ro("shape", &io::MatrixFile::shape)
      .def_prop_ro("is_sparse", &io::MatrixFile::is_sparse)
      .def_prop_ro("is_complex", &io::MatrixFile::is_complex)
      .def_prop_ro("is_double", &io::MatrixFile::is_double)
      .def("row_starts", [](const io::MatrixFile& file) { return to_array(file.row_starts()); })
      .def("columns", [](const io::MatrixFile& file) { return to_array(file.columns()); })
      .def("values_float32", &values_of<float>, WithoutGil())
      .def("values_float64", &values_of<double>, WithoutGil())
      .def("values_complex64", &values_of<Complex64>, WithoutGil())
      .def("values_complex128", &values_of<std::complex<double>>, WithoutGil());
}

}  // namespace

void bind_linalg(nb::module_& module) {
  nb::class_<Report>(module, "SolveReport")
      .def_ro("converged", &Report::converged)
      .def("fields", &fields_of, WithoutGil())
      .def("kept_histories", [](const Report& report) { return report.histories.size(); })
      .def("history", [](const Report& report, Index system) { return copy_of(report.histories.at(system)); })
      .def("explain",
           [](const Report& report, Index system) { return linalg::explain(report.systems().at(system)); });
  bind_matrix<float>(module, "float32");
  bind_matrix<double>(module, "float64");
  bind_matrix<Complex64>(module, "complex64");
  bind_matrix<std::complex<double>>(module, "complex128");
  module.def("queue_copy", &queue_copy, WithoutGil());
  bind_files(module);
}

}  // namespace lanewise::python
