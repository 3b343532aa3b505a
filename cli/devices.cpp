#include "command.hpp"
#include "console.hpp"

namespace lanewise::cli {
namespace {

int list_devices() {
  Table table;
  for (const DeviceInfo& info : devices()) {
    std::string text = fmt::format("{}, {:.1f} GB", info.name, static_cast<double>(info.memory_bytes) / 1e9);
    if (!info.device.is_cuda()) {
      text += fmt::format(", {}, {} threads", to_string(default_instruction_set()), default_threads());
    }
    table.emplace_back(to_string(info.device), text);
  }
  print_table(stdout, table);
  if (const std::string reason = missing_gpu_reason(); !reason.empty())
    fmt::print(stderr, "no GPU: {}\n", reason);
  return exit_success;
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .summary = "List the CPU and the GPUs that --device can name",
          .examples = "  lanewise devices",
          .options = {},
          .run = list_devices};
}

}  // namespace lanewise::cli
