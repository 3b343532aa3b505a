#include "command.hpp"
#include "console.hpp"

namespace lanewise::cli {

Command info_command() {
  const auto path = std::make_shared<io::Path>();
  return {.name = "info",
          .summary = "Describe a .cfl, .npy or ISMRMRD file",
          .examples = "  lanewise info kspace.cfl\n  lanewise info scan.h5",
          .options = {{"FILE", "FILE", "The file", [=](const std::string& name) { *path = name; },
                       Count::required}},
          .run = [=] {
            print_table(stdout, io::describe(*path));
            return exit_success;
          }};
}

}  // namespace lanewise::cli
