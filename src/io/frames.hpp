#pragma once

#include "io/arranged.hpp"

// What the parts of `read_dataset` share.
namespace lanewise::io {

/// A view that lasts as long as the frame.
template <class T>
View<const T> keep(Frame& frame, const Loaded<T>& loaded) {
  frame.memory.push_back(loaded.memory);
  return loaded.view;
}

template <class T>
View<const T> keep(Frame& frame, Array<T> array) {
  return keep(frame, Loaded<T>::own(std::move(array)));
}

/// Has `change` amend each frame from now on, as it is read.
inline void amend(Dataset& dataset, std::function<void(Index, Frame&)> change) {
  dataset.frames = {dataset.frames.size(), [before = dataset.frames, change = std::move(change)](
                                               Index index, const Execution& execution) {
                      Frame frame = before.read(index, execution);
                      change(index, frame);
                      return frame;
                    }};
}

/// Each gives a file's array to every frame. `first` is the first frame, which it amends too.
void add_trajectory(const ScanFiles& files, Frame& first, Dataset& dataset);
/// `scan` is the first frame's.
void add_maps(const Path& path, const mri::Scan& scan, Dataset& dataset);
void add_field_map(const Path& path, const mri::Scan& scan, Dataset& dataset);
void add_anatomy(const Path& path, const mri::Scan& scan, Dataset& dataset);

/// The number of image axes.
int rank_of(const mri::Scan& scan);
Index coils_of(const mri::Scan& scan);

}  // namespace lanewise::io
