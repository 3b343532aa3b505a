// One pass over a matrix, with the vector work that can ride along on it.
#pragma once

#include <cstdint>
#include <functional>

#include "lanes/complex.hpp"
#include "linalg/cg_kernels.hpp"
#include "linalg/rules.hpp"
#include "linalg/slices.hpp"

namespace lanewise::linalg {

enum class PassWork : std::uint8_t {
  product,    ///< out ← A·in
  curvature,  ///< the product, and CG's step from in·out
  sweep,      ///< out ← in + weights·(b − A·in), and Jacobi's judgement of it
};

template <class E>
struct Pass {
  PassWork work = PassWork::product;
  Index rows = 0;
  const E* in = nullptr;
  E* out = nullptr;
  ReductionScratch* scratch = nullptr;
  /// The pass does nothing if this flag of the device is set by the time it runs.
  const int* skip = nullptr;
  /// A CPU then starts on the rows that the last pass left in cache.
  bool backwards = false;

  CgState* cg = nullptr;

  const E* b = nullptr;
  const E* weights = nullptr;
  /// What one sweep of a CPU leaves the next of its products. The first goes forwards, and they take turns.
  E* carried = nullptr;
  bool is_first = false;
  JacobiState* jacobi = nullptr;
  volatile SolveProgress* progress = nullptr;
  double* residuals = nullptr;
};

/// Queues a pass over one matrix, within one call.
template <class E>
using Passes = std::function<void(const Pass<E>&)>;

/// Kernel: over a row-major matrix.
template <class E>
struct DensePass {
  Pass<E> pass;
  const E* values;
  Index columns;
};

/// Kernel: over a sparse matrix.
template <class E>
struct SlicedPass {
  Pass<E> pass;
  Slices<E> matrix;
  /// Scratch, for each piece.
  E* piece_products;
  /// In its slices.
  Index entries;
};

/// Kernel: the vector work alone, after an operator has given the products.
template <class E>
struct OperatorPass {
  Pass<E> pass;
  const E* products;
};

}  // namespace lanewise::linalg
