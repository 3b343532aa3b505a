#include "mri/eigenmaps.hpp"

#include "lanes/launch.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using Real = Lane<float>;
using Value = Complex<Real>;

void execute(const Context& context, const mri::SumLags& job) {
  for_each_lane<float>(
      context, job.outer * job.phases.count, job.inner, [=] LANEWISE_HD(Index row, Index i, int active) {
        const Cfloat* in = job.in + (row / job.phases.count * job.phases.lags * job.inner) + i;
        const Cfloat* phase = job.phases.values + (row % job.phases.count);
        Value sum{0.0F, 0.0F};
        for (int lag = 0; lag < job.phases.lags; ++lag)
          sum += load(in + (lag * job.inner), active) * phase[lag * job.phases.length];
        store(job.out + (row * job.inner) + i, sum, active);
      });
}

/// A Hermitian matrix as its lower triangle, and two vectors, in one worker's scratch.
class PixelMatrix {
 public:
  LANEWISE_HD static int scratch_size(int coils, int lags) {
    return pair(coils, 0) + coils + max(coils, lags);
  }

  LANEWISE_HD PixelMatrix(int coils, Strided<Value> scratch)
      : coils_(coils),
        lower_(scratch),
        vector_{&scratch[pair(coils, 0)], scratch.stride},
        spare_{&scratch[pair(coils, 0) + coils], scratch.stride} {}

  [[nodiscard]] LANEWISE_HD Value vector(int coil) const { return vector_[coil]; }

  LANEWISE_HD void sum_series(const Cfloat* series, const mri::LagPhases& phases, Index x, int active) const {
    constexpr int at_once = 4;
    const int pairs = pair(coils_, 0);
    for (int lag = 0; lag < phases.lags; ++lag)
      spare_[lag] = load(phases.values + (lag * phases.length) + x, active);
    for (int first = 0; first < pairs; first += at_once) {
      std::array<Value, at_once> sums{};
      for (int lag = 0; lag < phases.lags; ++lag) {
        const Value phase = spare_[lag];
        LANEWISE_UNROLL
        for (int p = 0; p < at_once; ++p)
          sums[p] += phase * series[(lag * pairs) + min(first + p, pairs - 1)];
      }
      LANEWISE_UNROLL
      for (int p = 0; p < at_once; ++p) lower_[min(first + p, pairs - 1)] = sums[p];
    }
  }

  /// Power iteration. Returns the eigenvalue, or something less than `crop` where it cannot reach that.
  LANEWISE_HD Real find_leading(float crop) const {
    constexpr int most_iterations = 40;
    constexpr float settled_change = 1e-7F;
    // The trace bounds the eigenvalue, which spares the background.
    Real open = select(start() > crop, Real(1.0F), Real(0.0F));
    Real eigenvalue = 0.0F;
    for (int iteration = 0; iteration < most_iterations && !all(open < 0.5F); ++iteration) {
      const Real length = sqrt(multiply());
      const Real inverse = 1.0F / max(length, Real(1e-18F));
      const auto moves = open > 0.5F;
      Real change = 0.0F;
      for (int c = 0; c < coils_; ++c) {
        const Value before = vector_[c];
        const Value next = spare_[c] * inverse;
        change += norm(next - before);
        vector_[c] = {select(moves, next.re, before.re), select(moves, next.im, before.im)};
      }
      eigenvalue = select(moves, length, eigenvalue);
      open = select(change > settled_change, open, Real(0.0F));
    }
    return eigenvalue;
  }

 private:
  LANEWISE_HD static int pair(int row, int column) { return (row * (row + 1) / 2) + column; }

  /// Starts from the coil with the largest diagonal, which has a large share of the answer. Returns the
  /// trace.
  LANEWISE_HD Real start() const {
    Real trace = 0.0F;
    Real largest = 0.0F;
    Real chosen = 0.0F;
    for (int c = 0; c < coils_; ++c) {
      const Real diagonal = lower_[pair(c, c)].re;
      chosen = select(diagonal > largest, Real(static_cast<float>(c)), chosen);
      largest = max(largest, diagonal);
      trace += diagonal;
    }
    for (int c = 0; c < coils_; ++c)
      vector_[c] = {select(abs(chosen - static_cast<float>(c)) < 0.5F, Real(1.0F), Real(0.0F)), 0.0F};
    return trace;
  }

  /// spare ← matrix · vector. Returns its squared norm.
  LANEWISE_HD Real multiply() const {
    for (int row = 0; row < coils_; ++row) {
      const Value own = vector_[row];
      Value sum = own * lower_[pair(row, row)].re;
      for (int column = 0; column < row; ++column) {
        const Value entry = lower_[pair(row, column)];
        sum += entry * vector_[column];
        spare_[column] += times_conj(own, entry);
      }
      spare_[row] = sum;
    }
    Real power = 0.0F;
    for (int c = 0; c < coils_; ++c) power += norm(spare_[c]);
    return power;
  }

  int coils_;
  Strided<Value> lower_;
  Strided<Value> vector_;
  Strided<Value> spare_;
};

void execute(const Context& context, const mri::LeadingEigenvectors& job) {
  const Index row_terms = Index{job.phases.lags} * job.coils * (job.coils + 1) / 2;
  for_each_lane_with_scratch<float, Value>(
      context, job.rows, job.phases.length, PixelMatrix::scratch_size(job.coils, job.phases.lags),
      [=] LANEWISE_HD(Index row, Index x, int active, Strided<Value> scratch) {
        const PixelMatrix matrix(job.coils, scratch);
        matrix.sum_series(job.series + (row * row_terms), job.phases, x, active);
        const Real inside = select(matrix.find_leading(job.crop) >= job.crop, Real(1.0F), Real(0.0F));

        // The tiny real part settles the phase where the reference sees nothing.
        Value seen{1e-15F, 0.0F};
        for (int c = 0; c < job.coils; ++c) seen += times_conj(matrix.vector(c), job.reference[c]);
        const Value turn = conj(seen) * (inside / sqrt(max(norm(seen), Real(1e-36F))));
        for (int c = 0; c < job.coils; ++c) {
          store(job.maps + (c * job.coil_stride) + (row * job.phases.length) + x, matrix.vector(c) * turn,
                active);
        }
      });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(mri::SumLags)
LANEWISE_EXPORT_KERNEL(mri::LeadingEigenvectors)

}  // namespace lanewise
