#include "lanewise/roots.hpp"

#include <algorithm>

#include "bindings.hpp"
#include "numpy_array.hpp"

namespace lanewise::python {
namespace {

/// (xtol, rtol, ftol, iterations)
using Tolerances = std::tuple<double, double, double, int>;

template <class T>
Parameters<T> parameters_of(const std::vector<std::string>& names, const std::vector<View<const T>>& views) {
  Parameters<T> parameters;
  for (std::size_t i = 0; i < names.size(); ++i) parameters.emplace(names[i], views.at(i));
  return parameters;
}

RootOptions options_of(const Tolerances& tolerances) {
  const auto [xtol, rtol, ftol, iterations] = tolerances;
  return {.xtol = xtol, .rtol = rtol, .ftol = ftol, .max_iterations = iterations};
}

template <class T>
auto to_tuple(Roots<T> roots) {
  const auto status = std::make_shared<Array<RootStatus>>(std::move(roots.status));
  Array<std::int32_t> codes({status, status->data()}, status->shape(), status->device());
  return std::tuple(std::move(roots.x), std::move(codes), std::move(roots.evaluations),
                    roots.utilisation.share());
}

template <class T>
auto to_tuple(const SignChanges<T>& found) {
  const auto array_of = [](const std::vector<T>& values) {
    Array<T> array({std::ssize(values)});
    std::ranges::copy(values, array.data());
    return array;
  };
  return std::tuple(array_of(found.roots), array_of(found.poles), static_cast<int>(found.status),
                    found.saw_nan, found.evaluations);
}

template <class T>
void bind_search(nb::module_& module, const char* name) {
  using Input = View<const T>;
  using Names = std::vector<std::string>;
  nb::class_<RootSearch<T>>(module, name)
      .def(
          "__init__",
          [](RootSearch<T>* self, const Input& a, const Input& b, const Shape& shape,
             const Tolerances& tolerances, const Execution& execution) {
            new (self) RootSearch<T>(a, b, shape, options_of(tolerances), execution);
          },
          WithoutGil())
      .def("points", &RootSearch<T>::points, WithoutGil())
      .def("advance", &RootSearch<T>::advance, WithoutGil())
      .def(
          "result",
          [](const RootSearch<T>& search, Device where, const Execution& execution) {
            return to_tuple(search.result(where, execution));
          },
          WithoutGil())
      .def_static(
          "solve",
          [](const Expression& f, const Input& a, const Input& b, const Names& names,
             const std::vector<Input>& values, const Tolerances& tolerances, const Execution& execution) {
            return to_tuple(
                find_root<T>(f, a, b, parameters_of(names, values), options_of(tolerances), execution));
          },
          WithoutGil());
}

/// A number of Python's own, or a short NumPy vector of doubles.
std::optional<Operand<double>> plain_operand(nb::handle value) {
  constexpr Index longest = 256;
  const bool is_number = nb::isinstance<nb::float_>(value) || nb::isinstance<nb::int_>(value);
  if (double number = 0; is_number && nb::try_cast(value, number)) return number;
  const NumpyArray array(value);
  if (!array.holds<double>()) return std::nullopt;
  View<const double> view = array.view<const double>();
  if (view.rank() > 1 || view.size() > longest) return std::nullopt;
  return view;
}

template <class To, class From>
nb::object to_numpy(const Array<From>& values) {
  auto [array, view] = new_numpy_array<To>(values.shape());
  std::transform(values.data(), values.data() + values.size(), view.data,
                 [](From value) { return static_cast<To>(value); });
  return std::move(array);
}

/// A short cut for so few problems that borrowing their arrays would take longer than solving them. For
/// anything else it gives None.
nb::object find_few_roots(const Expression& f, nb::handle a, nb::handle b, const nb::dict& named,
                          const Tolerances& tolerances) {
  const auto first = plain_operand(a);
  const auto second = plain_operand(b);
  if (!first || !second) return nb::none();
  Parameters<double> parameters;
  for (const auto [name, value] : named) {
    const auto operand = plain_operand(value);
    if (!operand) return nb::none();
    parameters.emplace(nb::cast<std::string>(name), *operand);
  }
  const Roots<double> found = find_root<double>(f, *first, *second, parameters, options_of(tolerances),
                                                {.device = Device::cpu(), .threads = 1});
  return nb::make_tuple(to_numpy<double>(found.x), to_numpy<std::int32_t>(found.status),
                        to_numpy<std::int32_t>(found.evaluations), found.utilisation.share());
}

auto multisect_expression(const Expression& f, double a, double b, const std::vector<std::string>& names,
                          const std::vector<View<const double>>& values, Index pieces, bool all,
                          const Execution& execution) {
  return to_tuple(
      multisect(f, a, b, parameters_of(names, values), {.pieces = pieces, .all = all}, execution));
}

/// `f` turns an exporter of points into a contiguous array of as many values.
auto multisect_callable(nb::handle f, double a, double b, Index pieces, bool all,
                        const Execution& execution) {
  const auto sample = [f](std::span<const double> points, std::span<double> values) {
    Array<double> x({std::ssize(points)});
    std::ranges::copy(points, x.data());
    const nb::gil_scoped_acquire gil;
    const auto result = nb::cast<nb::ndarray<const double, nb::c_contig, nb::device::cpu>>(f(std::move(x)));
    std::copy_n(result.data(), std::min(result.size(), values.size()), values.begin());
  };
  return to_tuple(multisect(sample, a, b, {.pieces = pieces, .all = all}, execution));
}

}  // namespace

void bind_roots(nb::module_& module) {
  nb::class_<Expression>(module, "Expression").def(nb::init<std::string_view, std::string_view>());
  bind_search<float>(module, "RootSearch_float32");
  bind_search<double>(module, "RootSearch_float64");
  module.def("find_few_roots", &find_few_roots, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
             nb::arg());
  module.def("multisect_expression", &multisect_expression, WithoutGil());
  module.def("multisect_callable", &multisect_callable, WithoutGil());
}

}  // namespace lanewise::python
