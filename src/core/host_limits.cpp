#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>

#include "core/memory.hpp"

namespace lanewise {
namespace {

namespace fs = std::filesystem;
constexpr Index unlimited = std::numeric_limits<Index>::max();
constexpr Index kibibyte = 1024;

/// The number after `key` on the first line that starts with it.
std::optional<Index> read_field(const fs::path& path, std::string_view key = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    Index value = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> value) return value;
  }
  return std::nullopt;
}

struct CgroupFiles {
  std::string_view controller, root, limit, anonymous;
};

/// Containers and batch schedulers set their limit on this process's group or on one above it.
/// Only anonymous memory counts as used, since the kernel gives up cached files on demand.
Index cgroup_headroom(const CgroupFiles& files) {
  Index headroom = unlimited;
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const auto at = line.find(files.controller);
    if (at == std::string::npos) continue;
    for (fs::path group = line.substr(at + files.controller.size());; group = group.parent_path()) {
      const fs::path folder = files.root / group.relative_path();
      if (const auto limit = read_field(folder / files.limit)) {
        headroom =
            std::min(headroom, *limit - read_field(folder / "memory.stat", files.anonymous).value_or(0));
      }
      if (!group.has_relative_path()) break;
    }
  }
  return headroom;
}

Index address_space_headroom() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return static_cast<Index>(limit.rlim_cur) -
         (read_field("/proc/self/status", "VmSize:").value_or(0) * kibibyte);
}

}  // namespace

Index available_host_bytes() {
  const auto free = read_field("/proc/meminfo", "MemAvailable:");
  const Index least = std::min(
      {free ? *free * kibibyte : unlimited, address_space_headroom(),
       cgroup_headroom(
           {.controller = "0::", .root = "/sys/fs/cgroup", .limit = "memory.max", .anonymous = "anon "}),
       cgroup_headroom({.controller = ":memory:",
                        .root = "/sys/fs/cgroup/memory",
                        .limit = "memory.limit_in_bytes",
                        .anonymous = "total_rss "})});
  return std::max<Index>(least, 0);
}

}  // namespace lanewise
