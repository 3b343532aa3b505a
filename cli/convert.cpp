#include "command.hpp"
#include "interrupts.hpp"
#include "options.hpp"

namespace lanewise::cli {
namespace {

struct ConvertSettings {
  io::Path input;
  std::vector<io::Path> output;
  io::Content content = io::Content::image;
};

Options options_for(ConvertSettings& settings) {
  return {
      {"IN", "FILE", ".cfl, .npy, .npz[:NAME], .mat[:NAME], Siemens .dat, or ISMRMRD or fastMRI .h5",
       [&](const std::string& name) { settings.input = name; }, Count::required},
      {"OUT", "FILE", ".cfl, .npy, .nii, .nii.gz, .dcm or .png", add_output(settings.output),
       Count::required},
      {"--as", "CONTENT",
       "kspace, cartesian, trajectory or maps: reorder the axes between BART's\n"
       "layout (.cfl) and SigPy's (.npy) [image: keep them as they are]",
       [&](const std::string& name) { settings.content = io::parse_content(name); }},
  };
}

}  // namespace

Command convert_command() {
  const auto settings = std::make_shared<ConvertSettings>();
  return {.name = "convert",
          .summary = "Rewrite a file in another format",
          .examples =
              "  lanewise convert image.cfl image.png\n"
              "  lanewise convert kspace.npy kspace.cfl --as kspace\n"
              "  lanewise convert scan.h5 traj.cfl --as trajectory",
          .options = options_for(*settings),
          .run = [=] {
            io::convert(settings->input, settings->output.front(), settings->content,
                        DeferredInterrupts({}).execution());
            return exit_success;
          }};
}

}  // namespace lanewise::cli
