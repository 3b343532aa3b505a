// lanewise_bench_exact_sum DEVICE SIZE SAMPLES VOXELS RUNG...: one JSON line for each rung of the ladder
// named.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "ladder.hpp"

int main(int count, char** values) try {
  const std::vector<std::string> arguments(values + 1, values + count);
  const lanewise::Device device = lanewise::parse_device(arguments.at(0)).value_or(lanewise::Device::cpu());
  const ladder::Problem problem(std::stoi(arguments.at(1)), std::stoi(arguments.at(2)),
                                std::stoi(arguments.at(3)));
  for (const ladder::Rung& rung : ladder::rungs(device)) {
    if (std::ranges::count(arguments, rung.name) == 0) continue;
    const ladder::Result result = rung.climb(problem);
    std::printf("{\"rung\": \"%s\", \"seconds\": %g, \"error\": %g}\n", rung.name.c_str(), result.seconds,
                ladder::relative_error(problem, result));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\nusage: lanewise_bench_exact_sum DEVICE SIZE SAMPLES VOXELS RUNG...\n",
               error.what());
  return 1;
}
