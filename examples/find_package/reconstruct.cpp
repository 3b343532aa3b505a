// Simulates a radial scan, reconstructs it from the raw data alone, and writes the picture.
#include <cstdio>
#include <exception>

#include "lanewise/image_error.hpp"
#include "lanewise/io.hpp"
#include "lanewise/mri.hpp"
#include "lanewise/simulate.hpp"

int main(int count, char** arguments) try {
  namespace mri = lanewise::mri;
  const mri::Simulation scan = mri::simulate({.shape = {128, 128}});
  const mri::Reconstruction result =
      mri::reconstruct({.kspace = scan.kspace.view(), .trajectory = scan.trajectory.view()});
  lanewise::io::write({{.path = count > 1 ? arguments[1] : "image.png", .values = result.image.view()}});

  const double error = mri::magnitude_error(result.image.view(), scan.image.view());
  std::printf("the image is within %.1f%% of the phantom\n", 100 * error);
  return error < 0.15 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
