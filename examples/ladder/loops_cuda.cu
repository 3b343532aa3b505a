// The GPU's rungs.
#include <cuda_runtime.h>

#include <algorithm>
#include <numbers>

#include "ladder.hpp"
#include "lanewise/array.hpp"
#include "lanewise/error.hpp"

namespace ladder {
namespace {

constexpr float two_pi = 2 * std::numbers::pi_v<float>;
constexpr int block = 256;
constexpr int large_block = 1024;

/// The problem, in the GPU's memory.
struct Arrays {
  int samples, voxels;
  const float *kx, *ky, *kz, *x, *y, *z;
  const float2 *phi, *d;
  float2 *mu, *sums;
};

/// What one term needs, side by side, so that it arrives in one line of the constant cache.
struct Sample {
  float kx, ky, kz;
  float2 mu;
};

constexpr int chunk = 2048;
constexpr int stride = 32;
__constant__ Sample constant_samples[chunk];  // NOLINT(modernize-avoid-c-arrays)

__device__ int thread_index() {
  return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
}

__device__ float2 weight(const Arrays& a, int m) {
  const float2 phi = a.phi[m];
  const float2 d = a.d[m];
  return {(phi.x * d.x) + (phi.y * d.y), (phi.x * d.y) - (phi.y * d.x)};
}

/// sum + mu · exp(2πi turns)
template <bool hardware = false>
__device__ float2 add_term(float2 sum, float2 mu, float turns) {
  const float sine = hardware ? __sinf(two_pi * turns) : sinf(two_pi * turns);
  const float cosine = hardware ? __cosf(two_pi * turns) : cosf(two_pi * turns);
  return {sum.x + (mu.x * cosine) - (mu.y * sine), sum.y + (mu.y * cosine) + (mu.x * sine)};
}

__device__ float turns_of(const Arrays& a, int m, int n) {
  return (a.kx[m] * a.x[n]) + (a.ky[m] * a.y[n]) + (a.kz[m] * a.z[n]);
}

/// A thread for each sample. All add to the same voxels, so they take turns.
template <bool weighted>
__global__ void scatter(Arrays a) {
  const int m = thread_index();
  if (m >= a.samples) return;
  const float2 mu = weighted ? a.mu[m] : weight(a, m);
  for (int n = 0; n < a.voxels; ++n) {
    const float2 term = add_term({0, 0}, mu, turns_of(a, m, n));
    atomicAdd(&a.sums[n].x, term.x);
    atomicAdd(&a.sums[n].y, term.y);
  }
}

/// Loop fission: with this taken out, nothing is left between the two loops, and they can change places.
__global__ void weigh(Arrays a) {
  if (const int m = thread_index(); m < a.samples) a.mu[m] = weight(a, m);
}

/// A thread for each voxel needs no atomics.
__global__ void gather(Arrays a) {
  const int n = thread_index();
  if (n >= a.voxels) return;
  for (int m = 0; m < a.samples; ++m) a.sums[n] = add_term(a.sums[n], a.mu[m], turns_of(a, m, n));
}

/// The position is read once and the sum written once.
__global__ void gather_in_registers(Arrays a) {
  const int n = thread_index();
  if (n >= a.voxels) return;
  const float3 at{a.x[n], a.y[n], a.z[n]};
  float2 sum{0, 0};
  for (int m = 0; m < a.samples; ++m)
    sum = add_term(sum, a.mu[m], (a.kx[m] * at.x) + (a.ky[m] * at.y) + (a.kz[m] * at.z));
  a.sums[n] = sum;
}

/// Zeros follow the last sample, up to a whole block.
__global__ void pack(Arrays a, Sample* samples) {
  const int m = thread_index();
  samples[m] = m < a.samples ? Sample{a.kx[m], a.ky[m], a.kz[m], weight(a, m)} : Sample{};
}

/// A warp reads one sample at a time, which constant memory broadcasts. Its cache is tiny, so the warps of a
/// large block keep in step and share each miss.
template <bool hardware>
__global__ void __launch_bounds__(large_block) gather_chunk(Arrays a, int count) {
  const int n = min(thread_index(), a.voxels - 1);
  const float3 at{a.x[n], a.y[n], a.z[n]};
  float2 sum{0, 0};
  for (int first = 0; first < count; first += stride) {
    __syncthreads();
#pragma unroll 8
    for (int m = first; m < first + stride; ++m) {
      const Sample s = constant_samples[m];
      sum = add_term<hardware>(sum, s.mu, (s.kx * at.x) + (s.ky * at.y) + (s.kz * at.z));
    }
  }
  if (n == thread_index()) a.sums[n] = {a.sums[n].x + sum.x, a.sums[n].y + sum.y};
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw lanewise::DeviceError(cudaGetErrorString(status));
}

int blocks(int threads, int size = block) {
  return (threads + size - 1) / size;
}

void textbook(const Arrays& a, Sample* /*packed*/) {
  scatter<false><<<blocks(a.samples), block>>>(a);
}

void fission(const Arrays& a, Sample* /*packed*/) {
  weigh<<<blocks(a.samples), block>>>(a);
  scatter<true><<<blocks(a.samples), block>>>(a);
}

template <auto kernel>
void interchanged(const Arrays& a, Sample* /*packed*/) {
  weigh<<<blocks(a.samples), block>>>(a);
  kernel<<<blocks(a.voxels), block>>>(a);
}

template <bool hardware>
void in_chunks(const Arrays& a, Sample* packed) {
  pack<<<blocks(a.samples), block>>>(a, packed);
  for (int first = 0; first < a.samples; first += chunk) {
    const int count = std::min(blocks(a.samples - first, stride) * stride, int{chunk});
    check(cudaMemcpyToSymbolAsync(constant_samples, packed + first, count * sizeof(Sample), 0,
                                  cudaMemcpyDeviceToDevice));
    gather_chunk<hardware><<<blocks(a.voxels, large_block), large_block>>>(a, count);
  }
}

template <class T>
lanewise::Array<T> upload(const std::vector<T>& host) {
  return lanewise::to_array(lanewise::View<const T>(host.data(), {std::ssize(host)}),
                            lanewise::Device::cuda());
}

template <auto loop>
Result timed(const Problem& p) {
  const std::array reals{upload(p.kx), upload(p.ky), upload(p.kz), upload(p.x), upload(p.y), upload(p.z)};
  const std::array weights{upload(p.phi), upload(p.d)};
  lanewise::Array<float2> mu({p.samples()}, lanewise::Device::cuda());
  lanewise::Array<float2> sums({p.voxels()}, lanewise::Device::cuda());
  lanewise::Array<Sample> packed({lanewise::Index{blocks(p.samples())} * block}, lanewise::Device::cuda());
  const Arrays arrays{.samples = p.samples(),
                      .voxels = p.voxels(),
                      .kx = reals[0].data(),
                      .ky = reals[1].data(),
                      .kz = reals[2].data(),
                      .x = reals[3].data(),
                      .y = reals[4].data(),
                      .z = reals[5].data(),
                      .phi = reinterpret_cast<const float2*>(weights[0].data()),
                      .d = reinterpret_cast<const float2*>(weights[1].data()),
                      .mu = mu.data(),
                      .sums = sums.data()};
  const std::size_t bytes = p.voxels() * sizeof(float2);
  const double seconds = seconds_for([&] {
    check(cudaMemset(sums.data(), 0, bytes));
    loop(arrays, packed.data());
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  });
  Result result{.seconds = seconds * p.cube_voxels() / p.voxels(), .sums = {}};
  result.sums.resize(p.voxels());
  check(cudaMemcpy(result.sums.data(), sums.data(), bytes, cudaMemcpyDeviceToHost));
  return result;
}

}  // namespace

std::vector<Rung> gpu_loops() {
  return {{"textbook", timed<textbook>},
          {"loop fission", timed<fission>},
          {"interchange", timed<interchanged<gather>>},
          {"registers", timed<interchanged<gather_in_registers>>},
          {"constant memory", timed<in_chunks<false>>},
          {"hardware sine", timed<in_chunks<true>>}};
}

}  // namespace ladder
