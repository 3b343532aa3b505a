// Reconstructions whose slices and independent frames are shared out among ranks.
#pragma once

#include <span>

#include "lanewise/io.hpp"
#include "lanewise/ranks.hpp"

namespace lanewise::io {

class LockedFile;

/// A file that keeps each frame as soon as it is solved, so that a killed job loses none.
class Journal {
 public:
  /// The output's name, and ".unfinished".
  static Path beside(const Path& output);

  /// Opens it, or begins it. `job` is any text that differs between differing jobs. Throws if the file holds
  /// frames of another job, or of `inputs` that have changed since, and if another process has it open.
  Journal(Path path, const std::string& job, const std::vector<Path>& inputs);
  Journal(const Journal&) = delete;
  Journal(Journal&&) = delete;
  Journal& operator=(const Journal&) = delete;
  Journal& operator=(Journal&&) = delete;
  /// Removes the file if it holds nothing, or after `discard`.
  ~Journal();

  /// The next of the entries that an earlier job left. Nothing at their end, or at one that a kill cut short.
  std::optional<std::vector<char>> read();
  /// After all that have been read.
  void append(std::span<const char> entry);
  /// How many `read` has given.
  [[nodiscard]] Index restored() const { return restored_; }
  [[nodiscard]] bool is_new() const { return is_new_; }
  void discard() { worth_keeping_ = false; }

 private:
  std::optional<std::vector<char>> read_entry();
  void write_entry(std::span<const char> entry);

  Path path_;
  std::unique_ptr<LockedFile> file_;
  /// Of the last whole entry that was read or written.
  Index end_ = 0;
  Index restored_ = 0;
  bool is_new_ = false;
  bool worth_keeping_ = false;
};

/// For the leader: as `reconstruct`. Frames in `journal`, which may be null, are not solved again.
DatasetReconstruction reconstruct(const Ranks& ranks, Journal* journal, const Dataset& dataset,
                                  const mri::ReconstructionOptions& options, const Execution& execution = {},
                                  bool keep_maps = true);
/// For every other rank, with the leader's arguments: solves the frames that the leader hands out.
void assist(const Ranks& ranks, const Dataset& dataset, const mri::ReconstructionOptions& options,
            const Execution& execution = {}, bool keep_maps = true);

}  // namespace lanewise::io
