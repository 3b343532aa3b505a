#pragma once

#include <vector>

#include "mri/model.hpp"
#include "mri/prior_kernels.hpp"

namespace lanewise::mri {

/// As the solver sees them: that of a quadratic prior is divided by the maps' power.
struct Lambdas {
  double space = 0;
  double time = 0;
};

inline bool is_quadratic(Regulariser regulariser) {
  return regulariser == Regulariser::l2 || regulariser == Regulariser::anatomical;
}

/// The priors of one solve. Each L1 norm is split off as in ADMM, which leaves a quadratic term in its place
/// whose centre moves.
class Priors {
 public:
  /// `Demand::prior_arrays`
  static double arrays_needed(const ReconstructionOptions& options, const Problem& problem);

  /// An L1 norm's weight is its λ times the image's `level`.
  Priors(const Context& context, const Model& model, const ReconstructionOptions& options,
         const Lambdas& lambdas, double level);

  [[nodiscard]] bool has_splits() const { return !variations_.empty() || !wavelets_.empty(); }
  /// The multiple of the identity in the quadratic terms.
  [[nodiscard]] float diagonal() const { return diagonal_; }
  /// About the mean eigenvalue of those that act within a frame.
  [[nodiscard]] float curvature_in_space() const;
  /// The weight of the squared differences along time.
  [[nodiscard]] float penalty_in_time() const;

  /// out += the quadratic terms · x, but for `diagonal`.
  void add_differences(const Context& context, const Cfloat* x, Cfloat* out) const;
  /// Moves the centres, and adds what that does to the right-hand side to `residual`.
  void update(const Context& context, const Cfloat* x, float relaxation, Cfloat* residual) const;

 private:
  struct Smoothing {
    Lattice lattice;
    Buffer<float> weights;
    float scale;
  };
  /// `v` and `u` are those of prior_kernels.hpp. Total variation has no need to keep u.
  struct Split {
    Lattice lattice;
    float penalty;
    float threshold;
    Buffer<Cfloat> v;
    Buffer<Cfloat> u;
  };

  void add_split(const Context& context, const Lattice& lattice, bool is_wavelet, double lambda,
                 double level);
  void clip_wavelets(const Context& context, const Split& split) const;
  /// Pixels that no coil sees stay zero.
  void keep_to_support(const Context& context, Cfloat* values) const;

  const Model* model_;
  float diagonal_ = 0;
  std::vector<Smoothing> smoothings_;
  std::vector<Split> variations_;
  std::vector<Split> wavelets_;
  Buffer<Cfloat> scratch_;
};

}  // namespace lanewise::mri
