#pragma once

#include "options.hpp"

namespace lanewise::cli {

struct ReconSettings {
  io::ScanFiles files;
  std::vector<io::Path> outputs;
  std::vector<io::Path> saved_maps;
  std::vector<io::Path> saved_components;
  std::optional<io::Path> report;
  std::optional<io::Path> reference;
  std::optional<io::Path> basis;
  mri::ReconstructionOptions solver;
  RunSettings run;
};

Options recon_options(ReconSettings& settings);
/// Throws if the options contradict each other.
void check_recon_options(const ReconSettings& settings);

}  // namespace lanewise::cli
