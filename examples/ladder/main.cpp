// lanewise_ladder [SIZE [SAMPLES]]: climbs on the CPU, and on the first GPU if there is one.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>

#include "ladder.hpp"

namespace {

void climb(const lanewise::DeviceInfo& where, int size, int samples) {
  // A CPU's loops would take minutes over the whole cube.
  constexpr int cpu_terms = 1 << 24;
  const int voxels = where.device.is_cuda() ? 1 << 27 : std::max(64, cpu_terms / std::max(samples, 1));
  const ladder::Problem problem(size, samples, voxels);
  std::printf("%s (%s): %d^3 voxels, %d samples; the loops are timed on %d voxels\n",
              to_string(where.device).c_str(), where.name.c_str(), size, samples, problem.voxels());
  double first = 0;
  for (const ladder::Rung& rung : ladder::rungs(where.device)) {
    const ladder::Result result = rung.climb(problem);
    if (first == 0) first = result.seconds;
    std::printf("  %-16s %12.3f ms %9.1fx   error %.1e\n", rung.name.c_str(), result.seconds * 1e3,
                first / result.seconds, ladder::relative_error(problem, result));
    std::fflush(stdout);
  }
}

}  // namespace

int main(int count, char** arguments) try {
  const int size = count > 1 ? std::stoi(arguments[1]) : 64;
  const int samples = count > 2 ? std::stoi(arguments[2]) : 16384;
  for (const lanewise::DeviceInfo& where : lanewise::devices()) {
    if (where.device.index == 0) climb(where, size, samples);
  }
  if (lanewise::devices().size() == 1)
    std::printf("no GPU rungs: %s\n", lanewise::missing_gpu_reason().c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\nusage: lanewise_ladder [SIZE [SAMPLES]]\n", error.what());
  return 1;
}
