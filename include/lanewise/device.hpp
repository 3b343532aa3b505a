#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise {

using Index = std::int64_t;

/// Where memory lives and work runs.
struct Device {
  enum class Kind : std::uint8_t { cpu, cuda };
  Kind kind = Kind::cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int index = 0) { return {.kind = Kind::cuda, .index = index}; }
  [[nodiscard]] constexpr bool is_cuda() const { return kind == Kind::cuda; }
  friend constexpr bool operator==(Device, Device) = default;
};

/// Reads "cpu", "cuda" or "cuda:N". "auto" gives no device.
std::optional<Device> parse_device(std::string_view name);
std::string to_string(Device device);

enum class InstructionSet : std::uint8_t { sse4, avx2, avx512, neon };

std::string to_string(InstructionSet set);
/// Those that this CPU runs, widest last.
std::vector<InstructionSet> instruction_sets();
/// The widest, unless the environment variable LANEWISE_ISA names another.
InstructionSet default_instruction_set();
/// OMP_NUM_THREADS, or else the CPUs that this process may use.
int default_threads();
/// Replaces that, for calls from this thread. It also bounds the readers that take no `Execution`.
void set_default_threads(int threads);

struct DeviceInfo {
  Device device;
  std::string name;
  Index memory_bytes = 0;
};

/// The CPU, then every usable GPU.
std::vector<DeviceInfo> devices();
/// Why `devices` lists no GPU; empty if it lists one.
std::string missing_gpu_reason();
/// Returns the memory that finished calls keep for the next one.
void release_cached_memory();
/// The most memory that Lanewise has held on a device since the last call of this function.
Index take_peak_memory(Device device);

struct Progress {
  std::string_view stage;
  Index done = 0;
  Index total = 0;
};

/// How a call runs.
struct Execution {
  /// Unset: the GPU that holds the inputs, or else whichever is faster, counting CUDA's start-up.
  std::optional<Device> device{};
  /// 0: `default_threads()`.
  int threads = 0;
  std::optional<InstructionSet> instruction_set{};
  /// The cudaStream_t on which GPU work is ordered.
  void* stream = nullptr;
  /// Called on the calling thread between steps. It cancels the call by throwing.
  std::function<void(const Progress&)> progress{};
};

}  // namespace lanewise
