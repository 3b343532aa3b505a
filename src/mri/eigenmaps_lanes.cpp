#include "mri/eigenmaps.hpp"

#include "lanes/launch.hpp"
#include "mri/accumulate.hpp"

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
  LANEWISE_HD static int scratch_size(int coils, int terms) {
    return pair(coils, 0) + coils + max(coils, terms);
  }

  LANEWISE_HD PixelMatrix(int coils, Strided<Value> scratch)
      : coils_(coils),
        lower_(scratch),
        vector_{&scratch[pair(coils, 0)], scratch.stride},
        spare_{&scratch[pair(coils, 0) + coils], scratch.stride} {}

  [[nodiscard]] LANEWISE_HD Value vector(int coil) const { return vector_[coil]; }

  /// Returns the sum of the squared eigenvalues, which is that of the squared entries.
  LANEWISE_HD Real sum_series(const Cfloat* series, const float* waves, int terms, Index pitch,
                              int active) const {
    const int pairs = pair(coils_, 0);
    for (int term = 0; term < terms; ++term) spare_[term].re = load(waves + (term * pitch), active);
    Real power = 0.0F;
    int first = 0;
    for (; first + entries_at_once <= pairs; first += entries_at_once)
      power += sum_entries<entries_at_once>(series, terms, first);
    for (; first < pairs; ++first) power += sum_entries<1>(series, terms, first);
    power += power;
    for (int c = 0; c < coils_; ++c) power -= norm(Value(lower_[pair(c, c)]));
    return power;
  }

  /// The coil with the largest diagonal has a large share of the leading eigenvector.
  LANEWISE_HD void start_from_largest() const {
    Real largest = 0.0F;
    Real chosen = 0.0F;
    for (int c = 0; c < coils_; ++c) {
      const Real diagonal = lower_[pair(c, c)].re;
      chosen = select(diagonal > largest, Real(static_cast<float>(c)), chosen);
      largest = max(largest, diagonal);
    }
    for (int c = 0; c < coils_; ++c)
      vector_[c] = Value{select(chosen == static_cast<float>(c), Real(1.0F), Real(0.0F)), 0.0F};
  }

  LANEWISE_HD void start_from(const Cfloat* vector) const {
    for (int c = 0; c < coils_; ++c) vector_[c] = Value{vector[c].re, vector[c].im};
  }

  /// Power iteration in the lanes that are `open`. Returns their eigenvalue, and zero in the others.
  LANEWISE_HD Real find_leading(Mask<float> open) const {
    constexpr int most_iterations = 40;
    constexpr float settled_change = 1e-7F;
    Real eigenvalue = 0.0F;
    for (int iteration = 0; iteration < most_iterations && any(open); ++iteration) {
      const Real length = sqrt(multiply());
      const Real inverse = 1.0F / max(length, Real(1e-18F));
      Real change = 0.0F;
      for (int c = 0; c < coils_; ++c) {
        const Value before = vector_[c];
        const Value next = spare_[c] * inverse;
        change += norm(next - before);
        vector_[c] = Value{select(open, next.re, before.re), select(open, next.im, before.im)};
      }
      eigenvalue = select(open, length, eigenvalue);
      open = open && change > settled_change;
    }
    return eigenvalue;
  }

  /// Takes the vector out of the matrix.
  LANEWISE_HD void deflate(Real eigenvalue) const {
    for (int row = 0; row < coils_; ++row) {
      const Value own = vector_[row] * -eigenvalue;
      for (int column = 0; column <= row; ++column)
        lower_[pair(row, column)] += times_conj(own, vector_[column]);
    }
  }

 private:
  LANEWISE_HD static int pair(int row, int column) { return (row * (row + 1) / 2) + column; }

  template <int count>
  LANEWISE_INLINE Real sum_entries(const Cfloat* series, int terms, int first) const {
    std::array<Value, count> sums{};
    series += first;
    for (int term = 0; term < terms; ++term, series += pair(coils_, 0)) {
      const Real wave = spare_[term].re;
      LANEWISE_UNROLL
      for (int p = 0; p < count; ++p) {
        const Cfloat factor = series[p];
        sums[p] += Value{wave * factor.re, wave * factor.im};
      }
    }
    Real power = 0.0F;
    LANEWISE_UNROLL
    for (int p = 0; p < count; ++p) {
      lower_[first + p] = sums[p];
      power += norm(sums[p]);
    }
    return power;
  }

  /// The share of a few rows of the triangle, and of their mirror image, in the product.
  template <int count>
  LANEWISE_INLINE void multiply_rows(int first) const {
    std::array<Value, count> own;
    std::array<Value, count> sums;
    LANEWISE_UNROLL
    for (int r = 0; r < count; ++r) {
      own[r] = vector_[first + r];
      sums[r] = own[r] * lower_[pair(first + r, first + r)].re;
      LANEWISE_UNROLL
      for (int c = 0; c < r; ++c) {
        const Value entry = lower_[pair(first + r, first + c)];
        sums[r] += entry * own[c];
        sums[c] += times_conj(own[r], entry);
      }
    }
    for (int column = 0; column < first; ++column) {
      const Value other = vector_[column];
      Value mirrored = spare_[column];
      LANEWISE_UNROLL
      for (int r = 0; r < count; ++r) {
        const Value entry = lower_[pair(first + r, column)];
        add_product(sums[r], entry, other.re, other.im);
        add_conjugate_product(mirrored, own[r], entry.re, entry.im);
      }
      spare_[column] = mirrored;
    }
    LANEWISE_UNROLL
    for (int r = 0; r < count; ++r) spare_[first + r] = sums[r];
  }

  /// spare ← matrix · vector. Returns its squared norm.
  LANEWISE_HD Real multiply() const {
    constexpr int rows_at_once = entries_at_once / 2;
    int row = 0;
    for (; row < coils_ % rows_at_once; ++row) multiply_rows<1>(row);
    for (; row < coils_; row += rows_at_once) multiply_rows<rows_at_once>(row);
    Real power = 0.0F;
    for (int c = 0; c < coils_; ++c) power += norm(Value(spare_[c]));
    return power;
  }

  /// A GPU has registers to spare, and needs many loads under way.
  static constexpr int entries_at_once = (lane_count<float> == 1 ? 2 : 1) * sums_at_once;
  int coils_;
  Strided<Value> lower_;
  Strided<Value> vector_;
  Strided<Value> spare_;
};

void execute(const Context& context, const mri::LeadingEigenvectors& job) {
  const Index row_terms = Index{job.terms} * job.coils * (job.coils + 1) / 2;
  for_each_lane_with_scratch<float, Value>(
      context, job.rows, job.width, PixelMatrix::scratch_size(job.coils, job.terms),
      [=] LANEWISE_HD(Index row, Index x, int active, Strided<Value> scratch) {
        const PixelMatrix matrix(job.coils, scratch);
        Real power =
            matrix.sum_series(job.series + (row * row_terms), job.waves + x, job.terms, job.width, active);
        for (Index set = 0; set < job.sets; ++set) {
          const Cfloat* reference = job.references + (set * job.coils);
          // Where an object folds over, two eigenvalues tie, and the start decides between their vectors. One
          // that is the same everywhere keeps each set smooth.
          if (job.sets > 1) {
            matrix.start_from(reference);
          } else {
            matrix.start_from_largest();
          }
          // The power that is left bounds the eigenvalue, which spares the background.
          const Real eigenvalue = matrix.find_leading(power > job.crop * job.crop);
          const Real inside = select(eigenvalue > job.crop, Real(1.0F), Real(0.0F));

          // The tiny real part settles the phase where the reference sees nothing.
          Value seen{1e-15F, 0.0F};
          for (int c = 0; c < job.coils; ++c) seen += times_conj(matrix.vector(c), reference[c]);
          const Value turn = conj(seen) * (inside / sqrt(max(norm(seen), Real(1e-36F))));
          Cfloat* maps = job.maps + (set * job.coils * job.coil_stride) + (row * job.width) + x;
          for (int c = 0; c < job.coils; ++c)
            store(maps + (c * job.coil_stride), matrix.vector(c) * turn, active);

          power -= eigenvalue * eigenvalue;
          if (set + 1 < job.sets && any(power > job.crop * job.crop)) matrix.deflate(eigenvalue);
        }
      });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(mri::SumLags)
LANEWISE_EXPORT_KERNEL(mri::LeadingEigenvectors)

}  // namespace lanewise
