#include <array>

#include "lanes/launch.hpp"
#include "mri/prior_kernels.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using mri::Lattice;
using Real = Lane<float>;
using Value = Complex<Real>;

/// A lattice's axes, known at compile time. Corner c of a block is moved along each axis j with bit j in c.
template <int axes>
struct Axes {
  static constexpr int rank = ((axes >> 2) & 1) + ((axes >> 1) & 1) + (axes & 1);
  static constexpr int corners = 1 << rank;
  static constexpr bool wraps = axes != Lattice::in_time;
  /// `Lattice::axes` of a corner.
  static constexpr LANEWISE_HD int bits(int corner) { return wraps ? corner : corner * Lattice::in_time; }
};

/// A move along each axis, as a remainder of its length.
Extent move_of(const Lattice& lattice, Index step) {
  return {wrap(step, lattice.extent[0]), wrap(step, lattice.extent[1]), wrap(step, lattice.extent[2])};
}

/// A lane of points along a row, and their neighbours.
class Site {
 public:
  LANEWISE_INLINE Site(const Lattice& lattice, const Extent& move, Index row, Index i, int active)
      : row_(row * lattice.extent[2]), length_(lattice.extent[2]), i_(i), active_(active) {
    // Division in 64 bits is several times slower.
    const unsigned plane = static_cast<unsigned>(row) / static_cast<unsigned>(lattice.extent[1]);
    const Index i1 = row - (plane * lattice.extent[1]);
    depth_ = plane % static_cast<unsigned>(lattice.extent[0]);
    volume_start_ = (plane - depth_) * lattice.extent[1] * length_;
    const auto moved = [&](Index from, int axis) {
      return from + move[axis] < lattice.extent[axis] ? move[axis] : move[axis] - lattice.extent[axis];
    };
    to_plane_ = moved(depth_, 0) * lattice.extent[1] * length_;
    to_row_ = moved(i1, 1) * length_;
    moved_i_ = i + moved(i, 2);
  }

  [[nodiscard]] LANEWISE_INLINE Index at() const { return row_ + i_; }
  /// Its place along axis 0.
  [[nodiscard]] LANEWISE_INLINE Index depth() const { return depth_; }

  /// The values at the points moved along the axes in `bits`.
  template <class T>
  [[nodiscard]] LANEWISE_INLINE auto read(const T* values, int bits = 0) const {
    return read_row(values + row_ + jump(bits), bits);
  }
  /// Likewise from an array of one volume.
  template <class T>
  [[nodiscard]] LANEWISE_INLINE auto read_shared(const T* values, int bits = 0) const {
    return read_row(values + (row_ - volume_start_) + jump(bits), bits);
  }
  LANEWISE_INLINE void write(Cfloat* values, const Value& value) const {
    store(values + at(), value, active_);
  }

 private:
  [[nodiscard]] LANEWISE_INLINE Index jump(int bits) const {
    return ((bits & 4) != 0 ? to_plane_ : 0) + ((bits & 2) != 0 ? to_row_ : 0);
  }

  template <class T>
  [[nodiscard]] LANEWISE_INLINE auto read_row(const T* row, int bits) const {
    const Index first = (bits & 1) != 0 ? moved_i_ : i_;
    if (lane_count<float> == 1 || (bits & 1) == 0 || first + active_ <= length_)
      return load(row + first, active_);
    std::array<T, lane_count<float>> wrapped{};
    for (int j = 0; j < active_; ++j) wrapped[j] = row[first + j < length_ ? first + j : first + j - length_];
    return load(wrapped.data());
  }

  Index row_;
  Index length_;
  Index i_;
  int active_;
  Index depth_;
  Index volume_start_;
  Index to_plane_;
  Index to_row_;
  Index moved_i_;
};

template <class Body>
void for_each_site(const Context& context, const Lattice& lattice, const Body& body) {
  for_each_lane<float>(context, lattice.size() / lattice.extent[2], lattice.extent[2], body);
}

LANEWISE_INLINE Real keep_if(bool condition) {
  return condition ? 1.0F : 0.0F;
}

/// The factor that clips something whose square is `square`.
LANEWISE_INLINE Real clipping(Real square, float threshold) {
  return threshold / max(sqrt(square), Real(threshold));
}

template <class A>
void execute_on(const Context& context, const mri::WeighEdges& job) {
  const Extent ahead = move_of(job.lattice, 1);
  const Index size = job.lattice.size();
  for_each_site(context, job.lattice, [=] LANEWISE_HD(Index row, Index i, int active) {
    const Site site(job.lattice, ahead, row, i, active);
    for (int axis = 0; axis < A::rank; ++axis) {
      const Real step =
          (sqrt(site.read(job.power, A::bits(1 << axis)).re) - sqrt(site.read(job.power).re)) / job.edge;
      store(job.weights + (axis * size) + site.at(), 1.0F / (1.0F + (step * step)), active);
    }
  });
}

template <class A>
void execute_on(const Context& context, const mri::AddLaplacian& job) {
  const Extent ahead = move_of(job.lattice, 1);
  const Extent behind = move_of(job.lattice, -1);
  for_each_site(context, job.lattice, [=] LANEWISE_HD(Index row, Index i, int active) {
    const Site next(job.lattice, ahead, row, i, active);
    const Site last(job.lattice, behind, row, i, active);
    const Value x = next.read(job.x);
    Value sum{0.0F, 0.0F};
    LANEWISE_UNROLL
    for (int axis = 0; axis < A::rank; ++axis) {
      const int bits = A::bits(1 << axis);
      Real to_next = keep_if(A::wraps || next.depth() + 1 < job.lattice.extent[0]);
      Real to_last = keep_if(A::wraps || next.depth() > 0);
      if (job.weights != nullptr) {
        to_next = next.read_shared(job.weights + (axis * volume(job.lattice.extent)));
        to_last = last.read_shared(job.weights + (axis * volume(job.lattice.extent)), bits);
      }
      sum += ((x - next.read(job.x, bits)) * to_next) + ((x - last.read(job.x, bits)) * to_last);
    }
    next.write(job.out, next.read(job.out) + (sum * job.scale));
  });
}

template <class A>
void execute_on(const Context& context, const mri::ShrinkDifferences& job) {
  const Extent ahead = move_of(job.lattice, 1);
  const Index size = job.lattice.size();
  for_each_site(context, job.lattice, [=] LANEWISE_HD(Index row, Index i, int active) {
    const Site site(job.lattice, ahead, row, i, active);
    const Real inside = keep_if(A::wraps || site.depth() + 1 < job.lattice.extent[0]);
    std::array<Value, A::rank> before;
    std::array<Value, A::rank> after;
    Real square = 0.0F;
    LANEWISE_UNROLL
    for (int axis = 0; axis < A::rank; ++axis) {
      before[axis] = site.read(job.v + (axis * size));
      square += norm(before[axis]);
    }
    const Real was_clipped = clipping(square, job.threshold);
    square = 0.0F;
    LANEWISE_UNROLL
    for (int axis = 0; axis < A::rank; ++axis) {
      const Value difference = (site.read(job.x, A::bits(1 << axis)) - site.read(job.x)) * inside;
      after[axis] = before[axis] + ((difference - (before[axis] * (1.0F - was_clipped))) * job.relaxation);
      square += norm(after[axis]);
    }
    const Real is_clipped = clipping(square, job.threshold);
    LANEWISE_UNROLL
    for (int axis = 0; axis < A::rank; ++axis) {
      site.write(job.v + (axis * size), after[axis]);
      site.write(job.change + (axis * size), (after[axis] * (1.0F - (2.0F * is_clipped))) -
                                                 (before[axis] * (1.0F - (2.0F * was_clipped))));
    }
  });
}

/// Along time the last difference is zero, so wrapping round to it is right.
template <class A>
void execute_on(const Context& context, const mri::AddDivergence& job) {
  const Extent behind = move_of(job.lattice, -1);
  const Index size = job.lattice.size();
  for_each_site(context, job.lattice, [=] LANEWISE_HD(Index row, Index i, int active) {
    const Site site(job.lattice, behind, row, i, active);
    Value sum{0.0F, 0.0F};
    LANEWISE_UNROLL
    for (int axis = 0; axis < A::rank; ++axis) {
      const Cfloat* const along = job.differences + (axis * size);
      sum += site.read(along, A::bits(1 << axis)) - site.read(along);
    }
    site.write(job.out, site.read(job.out) + (sum * job.scale));
  });
}

/// out ← the mean of values[corner · pitch] at each corner of the block that `step` spans.
template <class A>
void average_corners(const Context& context, const Lattice& lattice, Index step, const Cfloat* values,
                     Index pitch, Cfloat* out) {
  const Extent move = move_of(lattice, step);
  for_each_site(context, lattice, [=] LANEWISE_HD(Index row, Index i, int active) {
    const Site site(lattice, move, row, i, active);
    Value sum{0.0F, 0.0F};
    LANEWISE_UNROLL
    for (int corner = 0; corner < A::corners; ++corner)
      sum += site.read(values + (corner * pitch), A::bits(corner));
    site.write(out, sum * (1.0F / A::corners));
  });
}

template <class A>
void execute_on(const Context& context, const mri::HaarSmooth& job) {
  average_corners<A>(context, job.lattice, job.step, job.fine, 0, job.coarse);
}

/// Twice over, it multiplies by the number of corners.
template <class A>
LANEWISE_INLINE void hadamard(std::array<Value, A::corners>& block) {
  LANEWISE_UNROLL
  for (int axis = 0; axis < A::rank; ++axis) {
    LANEWISE_UNROLL
    for (int corner = 0; corner < A::corners; ++corner) {
      if ((corner & (1 << axis)) != 0) continue;
      const Value low = block[corner];
      const Value high = block[corner | (1 << axis)];
      block[corner] = low + high;
      block[corner | (1 << axis)] = low - high;
    }
  }
}

template <class A>
void execute_on(const Context& context, const mri::HaarClip& job) {
  const Extent ahead = move_of(job.lattice, job.step);
  const Index size = job.lattice.size();
  for_each_site(context, job.lattice, [=] LANEWISE_HD(Index row, Index i, int active) {
    const Site site(job.lattice, ahead, row, i, active);
    const Real inside = keep_if(A::wraps || site.depth() + (2 * job.step) <= job.lattice.extent[0]);
    std::array<Value, A::corners> block;
    LANEWISE_UNROLL
    for (int corner = 0; corner < A::corners; ++corner)
      block[corner] = site.read(job.fine, A::bits(corner)) * (1.0F / A::corners);
    hadamard<A>(block);
    block[0] = job.coarse != nullptr ? site.read(job.coarse) : Value{0.0F, 0.0F};
    LANEWISE_UNROLL
    for (int band = 1; band < A::corners; ++band)
      block[band] = block[band] * (clipping(norm(block[band]), job.threshold) * inside);
    hadamard<A>(block);
    LANEWISE_UNROLL
    for (int corner = 0; corner < A::corners; ++corner)
      site.write(job.corners + (corner * size), block[corner]);
  });
  average_corners<A>(context, job.lattice, -job.step, job.corners, size, job.out);
}

template <class Job>
void execute(const Context& context, const Job& job) {
  with_constant<Lattice::in_volume, Lattice::in_plane, Lattice::in_time>(
      job.lattice.axes, [&](auto axes) { execute_on<Axes<decltype(axes)::value>>(context, job); });
}

void execute(const Context& context, const mri::RelaxSplit& job) {
  for_each_lane<float>(context, 1, job.count, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    const Value u = load(job.u + i, active);
    const Value v = load(job.v + i, active);
    const Value change = (load(job.x + i, active) - v + u) * job.relaxation;
    store(job.v + i, v + change, active);
    store(job.out + i, load(job.out + i, active) + ((change + u + u) * job.scale), active);
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(mri::WeighEdges)
LANEWISE_EXPORT_KERNEL(mri::AddLaplacian)
LANEWISE_EXPORT_KERNEL(mri::ShrinkDifferences)
LANEWISE_EXPORT_KERNEL(mri::AddDivergence)
LANEWISE_EXPORT_KERNEL(mri::RelaxSplit)
LANEWISE_EXPORT_KERNEL(mri::HaarSmooth)
LANEWISE_EXPORT_KERNEL(mri::HaarClip)

}  // namespace lanewise
