#include "mri/solve.hpp"

namespace lanewise::mri {

NormalSolver::NormalSolver(const Context& context, const nufft::PointSpread<float>& point_spread,
                           const NormalEquations& equations, std::optional<double> density_floor)
    : equations_(equations), normal_(point_spread.normal_operator(context, 1 / equations.map_power)) {
  if (!density_floor) return;
  preconditioner_ = point_spread.density_inverse(context, static_cast<float>(*density_floor),
                                                 static_cast<float>(equations.lambda / equations.map_power));
}

void NormalSolver::apply(const Context& context, const Cfloat* x, Cfloat* result) const {
  Buffer<std::byte> workspace;
  normal_.apply(context,
                {.image = x,
                 .result = result,
                 .maps = equations_.maps,
                 .coils = equations_.coils,
                 .lambda = static_cast<float>(equations_.lambda / equations_.map_power)},
                workspace);
}

linalg::CgResult<float> NormalSolver::solve(const Context& context, Cfloat* b, Index images,
                                            linalg::CgLimits limits) const {
  // Plain iterations first take out the crowded centre of k-space. Otherwise the preconditioner amplifies its
  // echo from the edges of the maps into frequencies that no sample constrains, and only λ would remove it
  // again.
  if (equations_.maps != nullptr) limits.plain_iterations = 8;
  Buffer<std::byte> workspace;
  const auto as_operator = [&](const fft::Convolution<float>& convolution, const Cfloat* maps, Index coils,
                               double lambda) {
    return [&, maps, coils, lambda](const float* in, float* out, const int* skip) {
      convolution.apply(context,
                        {.image = reinterpret_cast<const Cfloat*>(in),
                         .result = reinterpret_cast<Cfloat*>(out),
                         .images = images,
                         .maps = maps,
                         .coils = coils,
                         .lambda = static_cast<float>(lambda),
                         .skip = skip},
                        workspace);
    };
  };
  linalg::LinearOperator<float> precondition;
  if (preconditioner_) precondition = as_operator(*preconditioner_, equations_.balance, 1, 0);
  return linalg::conjugate_gradients<float>(
      context,
      as_operator(normal_, equations_.maps, equations_.coils, equations_.lambda / equations_.map_power),
      precondition, &b->re, 2 * images * equations_.pixels, limits);
}

}  // namespace lanewise::mri
