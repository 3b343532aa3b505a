#include "core/own_gpu.hpp"

#include <algorithm>
#include <atomic>

#include "core/gpu.hpp"

namespace lanewise {
namespace {

std::atomic<int> own_turn = 0;

}  // namespace

void take_gpu_in_turn(int turn) {
  own_turn = turn;
}

Device own_gpu() {
  return Device::cuda(own_turn == 0 ? 0 : own_turn % std::max(gpu::device_count(), 1));
}

#if !LANEWISE_WITH_CUDA
std::string gpu::identity(int /*device*/) {
  return {};
}
#endif

}  // namespace lanewise
