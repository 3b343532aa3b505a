#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

#include "core/cuda_check.cuh"
#include "core/fork.hpp"
#include "core/gpu.hpp"

namespace lanewise::gpu {
namespace {

struct Census {
  int devices = 0;
  cudaError_t status = cudaSuccess;
};

/// CUDA cannot be used, or even safely asked, in a child of the process that started it.
std::atomic<std::uint32_t> starter = 0;

bool is_inherited() {
  const std::uint32_t generation = starter.load(std::memory_order_relaxed);
  return generation != 0 && generation != process_generation();
}

const Census& census() {
  static const Census result = [] {
    starter = process_generation();
    Census found;
    found.status = cudaGetDeviceCount(&found.devices);
    if (found.status != cudaSuccess) found.devices = 0;
    cudaGetLastError();
    return found;
  }();
  return result;
}

// Pools of our own leave the settings of the default pool to the application.
struct Pools {
  std::mutex mutex;
  std::map<int, cudaMemPool_t> by_device;
};

Pools& pools() {
  static Pools all;
  return all;
}

cudaMemPool_t current_pool() {
  int device = 0;
  check(cudaGetDevice(&device));
  const std::scoped_lock lock(pools().mutex);
  if (const auto found = pools().by_device.find(device); found != pools().by_device.end())
    return found->second;

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {.type = cudaMemLocationTypeDevice, .id = device};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties));
  // Mapping memory takes longer than a small job, so a sixteenth of the card stays for the next call.
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  std::uint64_t kept = total / 16;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
  return pools().by_device[device] = pool;
}

__global__ void nothing() {}

cudaStream_t as_stream(void* stream) {
  return static_cast<cudaStream_t>(stream);
}

}  // namespace

int device_count() {
  return is_inherited() ? 0 : census().devices;
}

std::string absence_reason() {
  if (is_inherited()) return "CUDA does not survive fork; start this process by spawning it";
  if (census().status == cudaErrorInsufficientDriver)
    return "no NVIDIA driver new enough for this build is loaded";
  return census().status == cudaSuccess ? "no GPU was found" : cudaGetErrorString(census().status);
}

DeviceInfo describe(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device));
  return {.device = Device::cuda(device),
          .name = properties.name,
          .memory_bytes = static_cast<Index>(properties.totalGlobalMem)};
}

bool started() {
  if (is_inherited()) return false;
  const std::scoped_lock lock(pools().mutex);
  return !pools().by_device.empty();
}

int select(int device) {
  int previous = 0;
  check(cudaGetDevice(&previous));
  // Setting it takes a tenth as long as a small transform, and is needed only once to bind a thread to its
  // device.
  thread_local int bound = -1;
  if (previous != device || bound != device) check(cudaSetDevice(device));
  bound = device;
  return previous;
}

void restore(int device) noexcept {
  cudaSetDevice(device);
}

bool has_kernels() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, nothing);
  cudaGetLastError();
  return status == cudaSuccess;
}

Index available_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  check(cudaMemPoolGetAttribute(current_pool(), cudaMemPoolAttrReservedMemCurrent, &reserved));
  check(cudaMemPoolGetAttribute(current_pool(), cudaMemPoolAttrUsedMemCurrent, &used));
  check(cudaMemGetInfo(&free, &total));
  return static_cast<Index>(free + reserved - used);
}

void* allocate(Index bytes, void* stream) {
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, current_pool(), as_stream(stream));
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status);
  return memory;
}

void free_after(void* memory, void* stream) noexcept {
  cudaFreeAsync(memory, as_stream(stream));
}

void free_when_idle(void* memory, int device) noexcept {
  int previous = 0;
  if (is_inherited() || cudaGetDevice(&previous) != cudaSuccess) return;  // or the process is exiting
  cudaSetDevice(device);
  cudaDeviceSynchronize();
  cudaFreeAsync(memory, nullptr);
  cudaSetDevice(previous);
}

void release_cache() {
  if (is_inherited()) return;
  const std::scoped_lock lock(pools().mutex);
  for (const auto& [device, pool] : pools().by_device) {
    const int previous = select(device);
    check(cudaDeviceSynchronize());
    check(cudaMemPoolTrimTo(pool, 0));
    restore(previous);
  }
}

void* allocate_mapped(Index bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped | cudaHostAllocPortable));
  return memory;
}

void copy(void* to, const void* from, Index bytes, void* stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, as_stream(stream)));
}

void fill_zero(void* memory, Index bytes, void* stream) {
  check(cudaMemsetAsync(memory, 0, bytes, as_stream(stream)));
}

void synchronize(void* stream) {
  check(cudaStreamSynchronize(as_stream(stream)));
}

bool try_synchronize(void* stream) noexcept {
  return cudaStreamSynchronize(as_stream(stream)) == cudaSuccess;
}

std::optional<std::uint64_t> stream_id(void* stream) {
  cudaStreamCaptureStatus capture{};
  check(cudaStreamIsCapturing(as_stream(stream), &capture));
  if (capture != cudaStreamCaptureStatusNone) return std::nullopt;
  unsigned long long id = 0;
  check(cudaStreamGetId(as_stream(stream), &id));
  return id;
}

bool is_idle(void* stream) {
  const cudaError_t status = cudaStreamQuery(as_stream(stream));
  if (status == cudaErrorNotReady) return false;
  check(status);
  return true;
}

}  // namespace lanewise::gpu
