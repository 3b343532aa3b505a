#include "lanewise/device.hpp"

#include <omp.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <fstream>

#include "core/context.hpp"
#include "core/gpu.hpp"
#include "core/require.hpp"

namespace lanewise {
namespace {

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const auto colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace

std::optional<Device> parse_device(std::string_view name) {
  if (name == "auto") return std::nullopt;
  if (name == "cpu") return Device::cpu();
  if (name == "cuda") return Device::cuda();
  if (const std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    int index = -1;
    const auto [end, error] = std::from_chars(name.begin() + prefix.size(), name.end(), index);
    if (error == std::errc{} && end == name.end() && index >= 0) return Device::cuda(index);
  }
  fail("device is '{}'; expected auto, cpu, cuda or cuda:N", name);
}

std::string to_string(Device device) {
  return device.is_cuda() ? fmt::format("cuda:{}", device.index) : "cpu";
}

std::string to_string(InstructionSet set) {
  constexpr std::array names{"sse4", "avx2", "avx512", "neon"};
  return names.at(static_cast<std::size_t>(set));
}

std::vector<InstructionSet> instruction_sets() {
#ifdef __aarch64__
  return {InstructionSet::neon};
#else
  const bool sse4 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
  const bool avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq");
  std::vector<InstructionSet> sets;
  if (sse4) sets.push_back(InstructionSet::sse4);
  if (avx2) sets.push_back(InstructionSet::avx2);
  if (avx512) sets.push_back(InstructionSet::avx512);
#ifdef LANEWISE_ONLY_TARGET
  std::erase_if(sets, [](InstructionSet set) { return set != InstructionSet::LANEWISE_ONLY_TARGET; });
#endif
  return sets;
#endif
}

InstructionSet default_instruction_set() {
  static const InstructionSet chosen = [] {
    const auto sets = instruction_sets();
    require<DeviceError>(!sets.empty(),
                         "this CPU runs none of the instruction sets of this build; the least is SSE4.2");
    const char* name = std::getenv("LANEWISE_ISA");
    if (name == nullptr || *name == '\0') return sets.back();
    std::string known;
    for (const InstructionSet set : sets) {
      if (to_string(set) == name) return set;
      known.append(" ").append(to_string(set));
    }
    fail<DeviceError>("LANEWISE_ISA is '{}'; this CPU runs{}", name, known);
  }();
  return chosen;
}

int default_threads() {
  return omp_get_max_threads();
}

void set_default_threads(int threads) {
  require(threads >= 1 && threads <= max_threads, "threads is {}; expected 1 to {}", threads, max_threads);
  omp_set_num_threads(threads);
}

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all{{.device = Device::cpu(),
                               .name = cpu_name(),
                               .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)}};
  for (int index = 0; index < gpu::device_count(); ++index) all.push_back(gpu::describe(index));
  return all;
}

std::string missing_gpu_reason() {
  return gpu::device_count() > 0 ? "" : gpu::absence_reason();
}

}  // namespace lanewise
