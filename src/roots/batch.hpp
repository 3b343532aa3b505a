// What the search's kernels are given. NVRTC compiles this too, so it uses no standard header.
#pragma once

#include "core/portable.hpp"
#include "lanewise/device.hpp"
#include "lanewise/root_status.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace lanewise::roots {

/// A bracket is as narrow as it can be made at finest_xtol + finest_rtol·|x|. Its ends are then neighbours,
/// and a step of half that width still rounds to another number.
template <class T>
inline constexpr T finest_rtol = static_cast<T>(sizeof(T) == 4 ? 0x1.004p-23 : 0x1.004p-52);
template <class T>
inline constexpr T finest_xtol = static_cast<T>(sizeof(T) == 4 ? 0x1p-124 : 0x1p-1020);
template <class T>
inline constexpr T largest = static_cast<T>(sizeof(T) == 4 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023);

template <class T>
struct Limits {
  T xtol;
  T rtol;
  T ftol;
  int evaluations;
  /// The x of a problem that has no root.
  T no_root;
};

inline constexpr int max_rank = 8;

/// How problems are numbered, fastest axis first.
struct Axes {
  int rank;
  Index lengths[max_rank];
};

/// An operand, as each problem sees it.
template <class T>
struct Source {
  /// Null if `number` serves every problem.
  const T* data;
  T number;
  Index strides[max_rank];

  LANEWISE_INLINE const T* address(const Axes& axes, Index problem) const {
    Index offset = 0;
    for (int axis = 0; axis + 1 < axes.rank; ++axis) {
      offset += problem % axes.lengths[axis] * strides[axis];
      problem /= axes.lengths[axis];
    }
    return data + offset + (problem * strides[axes.rank - 1]);
  }
};

template <class T>
struct Results {
  T* x;
  RootStatus* status;
  int* evaluations;
};

/// The type is the one that CUDA adds atomically.
struct Tally {
  unsigned long long converged;
  unsigned long long busy_lanes;
  unsigned long long all_lanes;
};

inline constexpr int batch_block = 128;

/// Problems [first, end).
template <class T>
struct Batch {
  Axes axes;
  /// a, b, and then the parameters.
  const Source<T>* sources;
  Index first;
  Index end;
  Limits<T> limits;
  /// Without statuses nothing is solved, and x receives f(a).
  Results<T> results;
  Tally* tally;
};

}  // namespace lanewise::roots
// NOLINTEND(modernize-avoid-c-arrays)
