#include <nanobind/stl/shared_ptr.h>

#include <variant>

#include "bindings.hpp"
#include "fft_arguments.hpp"
#include "numpy_array.hpp"

namespace lanewise::python {
namespace {

/// A plan of either precision, complex or real.
class AnyFft {
 public:
  AnyFft(const FftRequest& request, const Execution& execution)
      : request_(request), plan_(make(request, execution)) {}

  [[nodiscard]] const FftRequest& request() const { return request_; }

  [[nodiscard]] const Shape& spectrum_shape() const {
    return std::visit(
        [](const auto& plan) -> const Shape& {
          if constexpr (requires { plan.spectrum_shape(); }) return plan.spectrum_shape();
          return plan.shape();
        },
        plan_);
  }

  template <class In, class Out>
  void apply(bool inverse, const View<const In>& in, const View<Out>& out, const Execution& execution) const {
    if constexpr (std::is_floating_point_v<In>) {
      std::get<BasicRealFft<In>>(plan_).forward(in, out, execution);
    } else if constexpr (std::is_floating_point_v<Out>) {
      std::get<BasicRealFft<Out>>(plan_).inverse(in, out, execution);
    } else if (const auto& plan = std::get<BasicFft<typename In::value_type>>(plan_); inverse) {
      plan.inverse(in, out, execution);
    } else {
      plan.forward(in, out, execution);
    }
  }

 private:
  using Plan = std::variant<BasicFft<float>, BasicFft<double>, BasicRealFft<float>, BasicRealFft<double>>;

  static Plan make(const FftRequest& request, Execution execution) {
    const FftOptions options{.axes = request.axes, .norm = request.norm, .resize_input = true};
    execution.device = request.device;
    if (request.real && request.double_precision)
      return BasicRealFft<double>(request.shape, options, execution);
    if (request.real) return BasicRealFft<float>(request.shape, options, execution);
    if (request.double_precision) return BasicFft<double>(request.shape, options, execution);
    return BasicFft<float>(request.shape, options, execution);
  }

  FftRequest request_;
  Plan plan_;
};

/// Calls `body.operator()<In, Out>()` with the types of a transform's elements.
template <class Body>
auto with_elements(bool double_precision, bool real, bool inverse, const Body& body) {
  const auto with_real = [&]<class Real>(Real) {
    using Complex = std::complex<Real>;
    if (!real) return body.template operator()<Complex, Complex>();
    return inverse ? body.template operator()<Complex, Real>() : body.template operator()<Real, Complex>();
  };
  return double_precision ? with_real(double{}) : with_real(float{});
}

/// The latest plans, newest first. The GIL guards them, and they are left alone at exit, when CUDA may be
/// gone.
std::vector<std::shared_ptr<AnyFft>>& recent_plans() {
  static auto* const plans = new std::vector<std::shared_ptr<AnyFft>>;
  return *plans;
}

/// A plan's tables grow with its lengths, so both their number and the sum of those are bounded.
void forget_old_plans() {
  constexpr std::size_t most_plans = 32;
  constexpr Index most_points = Index{1} << 23;
  auto& plans = recent_plans();
  std::size_t kept = 0;
  for (Index points = 0; kept < std::min(plans.size(), most_plans); ++kept) {
    for (const int axis : plans[kept]->request().axes) points += plans[kept]->request().shape[axis];
    if (points > most_points && kept >= 2) break;
  }
  plans.resize(kept);
}

std::shared_ptr<AnyFft> find_plan(const FftRequest& request, const Execution& execution) {
  auto& plans = recent_plans();
  const auto found =
      std::ranges::find_if(plans, [&](const auto& plan) { return plan->request() == request; });
  if (found != plans.end()) {
    std::rotate(plans.begin(), found, found + 1);
    return plans.front();
  }
  std::shared_ptr<AnyFft> plan;
  {
    const nb::gil_scoped_release released;
    plan = std::make_shared<AnyFft>(request, execution);
  }
  plans.insert(plans.begin(), plan);
  forget_old_plans();
  return plan;
}

/// A short transform keeps the GIL, which would take longer than that to win back.
template <class In, class Out>
void apply_on_host(const AnyFft& plan, bool inverse, const View<const In>& in, const View<Out>& out,
                   int threads) {
  constexpr Index least_released = 4096;
  if (out.size() < least_released) {
    plan.apply(inverse, in, out, {.threads = threads});
    return;
  }
  const nb::gil_scoped_release released;
  plan.apply(inverse, in, out, {.threads = threads, .progress = ProgressRelay(nb::handle(Py_None))});
}

template <class In, class Out>
nb::object apply_into_new(const AnyFft& plan, bool inverse, const View<const In>& in, int threads) {
  auto [result, out] = new_numpy_array<Out>(inverse ? plan.request().shape : plan.spectrum_shape());
  apply_on_host(plan, inverse, in, out, threads);
  return std::move(result);
}

/// The whole of a scipy.fft function on the CPU. None unless `x` is a NumPy array of a type that it takes as
/// is.
nb::object transform_numpy(int bits, nb::handle x, nb::handle lengths, nb::handle axes, nb::handle norm,
                           nb::handle overwrite, nb::handle workers) {
  const FftKind kind{bits};
  const NumpyArray array(x);
  const bool double_precision = array.holds<double>() || array.holds<std::complex<double>>();
  return with_elements(double_precision, kind.real(), kind.inverse(),
                       [&]<class In, class Out>() -> nb::object {
                         if (!array.holds<In>()) return nb::none();
                         const View<const In> in = array.view<const In>();
                         FftRequest request = read_fft_request(in.shape, kind, lengths, axes, norm);
                         request.double_precision = double_precision;
                         const int threads = read_workers(workers);
                         if (request.axes.empty()) return nb::borrow(x);
                         const auto plan = find_plan(request, {.threads = threads});
                         if constexpr (std::is_same_v<In, Out>) {
                           if (overwrite.is(Py_True) && array.is_writable() && in.shape == request.shape &&
                               in.is_contiguous()) {
                             apply_on_host(*plan, kind.inverse(), in, array.view<Out>(), threads);
                             return nb::borrow(x);
                           }
                         }
                         return apply_into_new<In, Out>(*plan, kind.inverse(), in, threads);
                       });
}

/// None unless `x` and any `out` are NumPy arrays of the plan's own types and shapes.
nb::object apply_to_numpy(const AnyFft& plan, bool inverse, nb::handle x, nb::handle out, int threads) {
  const FftRequest& request = plan.request();
  const NumpyArray array(x);
  return with_elements(request.double_precision, request.real, inverse,
                       [&]<class In, class Out>() -> nb::object {
                         if (!array.holds<In>() || request.device.is_cuda()) return nb::none();
                         const View<const In> in = array.view<const In>();
                         if (in.shape != (inverse ? plan.spectrum_shape() : request.shape)) return nb::none();
                         if (out.is_none()) return apply_into_new<In, Out>(plan, inverse, in, threads);
                         const NumpyArray room(out);
                         if (!room.holds<Out>() || !room.is_writable()) return nb::none();
                         apply_on_host(plan, inverse, in, room.view<Out>(), threads);
                         return nb::borrow(out);
                       });
}

void apply_to_views(const AnyFft& plan, bool inverse, const View<const void>& in, const View<void>& out,
                    const Execution& execution) {
  with_elements(plan.request().double_precision, plan.request().real, inverse, [&]<class In, class Out>() {
    plan.apply<In, Out>(inverse, {static_cast<const In*>(in.data), in.shape, in.strides, in.device},
                        {static_cast<Out*>(out.data), out.shape, out.strides, out.device}, execution);
  });
}

/// Null if there is no axis to transform.
std::shared_ptr<AnyFft> plan_for(int bits, const Shape& input, bool double_precision, nb::handle lengths,
                                 nb::handle axes, nb::handle norm, Device device,
                                 const Execution& execution) {
  FftRequest request = read_fft_request(input, {bits}, lengths, axes, norm);
  request.double_precision = double_precision;
  request.device = device;
  return request.axes.empty() ? nullptr : find_plan(request, execution);
}

}  // namespace

void bind_fft(nb::module_& module) {
  const nb::tuple bad_axis = nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_IndexError));
  nb::exception<AxisError>(module, "AxisError", bad_axis).doc() = "An array has no such axis.";
  const auto given = nb::arg();
  const auto any = nb::arg().none();
  nb::class_<AnyFft>(module, "Fft")
      .def("apply", &apply_to_views, WithoutGil())
      .def("apply_to_numpy", &apply_to_numpy, given, any, any, given)
      .def_prop_ro("shape", [](const AnyFft& plan) { return plan.request().shape; })
      .def_prop_ro("spectrum_shape", &AnyFft::spectrum_shape);
  module.def("fft_of_numpy", &transform_numpy, given, any, any, any, any, any, any);
  module.def("plan_fft", &plan_for, given, given, given, any, any, any, given, given);
  module.def("read_workers", &read_workers, any);
  module.def("forget_fft_plans", [] { recent_plans().clear(); });
}

}  // namespace lanewise::python
