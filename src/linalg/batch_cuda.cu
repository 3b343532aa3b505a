// A system for each warp, or for each half or quarter of one. A thread owns rows, which lie in shared memory.
#include "linalg/batch_solver.hpp"
#include "linalg/loops.hpp"

namespace lanewise {
namespace cuda {
namespace {

constexpr int most_block_threads = 128;

struct TeamLayout {
  int threads;
  /// Odd, so that threads which read down a column meet no bank twice. 0: the matrix stays in global memory.
  int row_stride;
  /// The elements of shared memory that a team has.
  int elements;
};

template <class E>
class WarpTeam {
 public:
  using Real = Scalar<E>;
  static constexpr int systems = 1;
  int n;
  Index first_system;

  __device__ WarpTeam(const linalg::SolveBatch<E>& job, const TeamLayout& layout, Index system)
      : n(job.n),
        first_system(system),
        threads_(layout.threads),
        rank_(static_cast<int>(threadIdx.x) % threads_),
        members_((~0U >> (warp_size - threads_)) << ((threadIdx.x - rank_) % warp_size)),
        memory_(shared_memory<E>() + (threadIdx.x / threads_ * layout.elements)),
        matrix_(job.matrices + (system / job.sharing * n * n)),
        row_stride_(n) {
    if (layout.row_stride == 0) return;
    E* const copy = vector(batch_vectors);
    for (int column = rank_; column < n; column += threads_) {
#pragma unroll 8
      for (int row = 0; row < n; ++row) copy[(row * layout.row_stride) + column] = fetch((row * n) + column);
    }
    matrix_ = copy;
    row_stride_ = layout.row_stride;
    synchronize();
  }

  __device__ E* vector(int k) const { return memory_ + (k * n); }
  __device__ E diagonal(int row) const { return at(row, row); }
  __device__ bool leads() const { return rank_ == 0; }
  __device__ void synchronize() const { __syncwarp(members_); }

  __device__ Real sum(Real value) const {
    for (int apart = threads_ / 2; apart > 0; apart /= 2) value += __shfl_xor_sync(members_, value, apart);
    return value;
  }

  __device__ Real largest(Real value) const {
    for (int apart = threads_ / 2; apart > 0; apart /= 2)
      value = max(value, __shfl_xor_sync(members_, value, apart));
    return value;
  }

  template <class Body>
  __device__ void each(const Body& body) const {
#pragma unroll 1
    for (int row = rank_; row < n; row += threads_) body(row);
  }

  __device__ void read(const E* array, E* to) const {
    each([&](int row) { to[row] = array[(first_system * n) + row]; });
  }

  __device__ void write(const E* from, E* array) const {
    each([&](int row) { array[(first_system * n) + row] = from[row]; });
  }

  __device__ bool is_asymmetric(int row, const Real* roots) const {
    const Real bound = roots[row] * static_cast<Real>(linalg::symmetry_tolerance<Real>);
    bool found = false;
#pragma unroll 2
    for (int j = 0; j <= row; ++j) found |= differ<Real>(at(row, j), at(j, row), bound * roots[j]);
    return found;
  }

  __device__ void multiply(const E* in, E* out) const {
    synchronize();
    each([&](int row) {
      const E* const entries = matrix_ + (row * row_stride_);
      E sum{};
#pragma unroll 4
      for (int j = 0; j < n; ++j) sum += entries[j] * in[j];
      out[row] = sum;
    });
    synchronize();
  }

  __device__ Real multiply_hermitian(const E* in, E* out) const {
    multiply(in, out);
    Real curvature = 0;
    each([&](int row) { curvature += real_dot(in[row], out[row]); });
    return sum(curvature);
  }

 private:
  __device__ E at(int row, int column) const { return matrix_[(row * row_stride_) + column]; }

  /// Through the read-only path, which lets loads run ahead of the stores to shared memory.
  __device__ E fetch(int index) const {
    if constexpr (is_complex<E>) {
      return E{__ldg(&matrix_[index].re), __ldg(&matrix_[index].im)};
    } else {
      return __ldg(matrix_ + index);
    }
  }

  int threads_;
  int rank_;
  unsigned members_;
  E* memory_;
  const E* matrix_;
  int row_stride_;
};

template <class E>
__global__ void __launch_bounds__(most_block_threads)
    solve_batch(const __grid_constant__ linalg::SolveBatch<E> job, TeamLayout layout) {
  await_previous_kernel();
  const Index system =
      job.first + (Index{blockIdx.x} * (blockDim.x / layout.threads)) + (threadIdx.x / layout.threads);
  if (system >= job.end) return;
  WarpTeam<E> team(job, layout, system);
  BatchSolver<E, WarpTeam<E>>(job, team).solve();
}

template <class E>
void execute(const Context& context, const linalg::SolveBatch<E>& job) {
  // Every supported card grants a block this much.
  constexpr int shared_elements = (96 << 10) / sizeof(E);
  TeamLayout layout{.threads = 8, .row_stride = job.n | 1, .elements = 0};
  while (layout.threads < job.n && layout.threads < warp_size) layout.threads *= 2;
  if ((layout.row_stride + batch_vectors) * job.n > shared_elements) layout.row_stride = 0;
  layout.elements = (layout.row_stride + batch_vectors) * job.n;
  const int teams = std::clamp(shared_elements / 2 / layout.elements, 1, most_block_threads / layout.threads);
  launch<solve_batch<E>>(context,
                         {.blocks = blocks_for(job.end - job.first, teams),
                          .threads = static_cast<unsigned>(teams * layout.threads),
                          .shared_bytes = sizeof(E) * teams * layout.elements},
                         job, layout);
}

}  // namespace
}  // namespace cuda

LANEWISE_EXPORT_FOR_ELEMENTS(linalg::SolveBatch)

}  // namespace lanewise
