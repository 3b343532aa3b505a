#include "mri/solve.hpp"

namespace lanewise::mri {

NormalSolver::NormalSolver(const Context& context, const nufft::PointSpread<float>& point_spread,
                           const NormalEquations& equations, std::optional<double> density_floor)
    : equations_(equations), normal_(point_spread.normal_operator(context)) {
  if (!density_floor) return;
  preconditioner_ = point_spread.density_inverse(context, static_cast<float>(*density_floor),
                                                 static_cast<float>(equations.lambda));
}

void NormalSolver::apply(const Context& context, const Cfloat* x, Cfloat* result) const {
  Buffer<std::byte> workspace;
  normal_.apply(context, {.image = x, .result = result, .lambda = static_cast<float>(equations_.lambda)},
                workspace);
}

linalg::CgResult<float> NormalSolver::solve(const Context& context, Cfloat* b, Index images,
                                            const linalg::CgLimits& limits) const {
  Buffer<std::byte> workspace;
  const auto as_operator = [&](const fft::Convolution<float>& convolution, double lambda) {
    return [&, lambda](const float* in, float* out, const int* skip) {
      convolution.apply(context,
                        {.image = reinterpret_cast<const Cfloat*>(in),
                         .result = reinterpret_cast<Cfloat*>(out),
                         .images = images,
                         .lambda = static_cast<float>(lambda),
                         .skip = skip},
                        workspace);
    };
  };
  linalg::LinearOperator<float> precondition;
  if (preconditioner_) precondition = as_operator(*preconditioner_, 0);
  return linalg::conjugate_gradients<float>(context, as_operator(normal_, equations_.lambda), precondition,
                                            &b->re, 2 * images * equations_.pixels, limits);
}

}  // namespace lanewise::mri
