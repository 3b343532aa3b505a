#include <mutex>

#include "core/fork.hpp"
#include "core/require.hpp"
#include "lanewise/io.hpp"

namespace lanewise::io {
namespace {

/// Guards the held frames of every dataset, and is never locked while one is read.
CacheMutex& held_mutex() {
  static CacheMutex mutex;
  return mutex;
}

bool is_read(const Frame& frame) {
  return frame.scan.kspace.data != nullptr;
}

}  // namespace

Frames::Frames(Index count, Reader reader) : count_(count), reader_(std::move(reader)) {}

Frames::Frames(std::vector<Frame> frames) : count_(std::ssize(frames)), held_(std::move(frames)) {}

Frame Frames::read(Index index, const Execution& execution) const {
  require(index >= 0 && index < count_, "there is no frame {}; expected 0 to {}", index, count_ - 1);
  {
    const std::scoped_lock lock(held_mutex());
    if (!held_.empty() && (!reader_ || is_read(held_[index]))) return held_[index];
  }
  return reader_(index, execution);
}

Frame& Frames::hold(Index index) const {
  Frame frame = read(index);
  const std::scoped_lock lock(held_mutex());
  held_.resize(count_);
  if (!is_read(held_[index])) held_[index] = std::move(frame);
  return held_[index];
}

Frame* Frames::hold_all() const {
  for (Index index = 0; index < count_; ++index) (void)hold(index);
  return held_.data();
}

void Frames::push_back(Frame frame) {
  if (reader_) (void)hold_all();
  reader_ = nullptr;
  held_.push_back(std::move(frame));
  ++count_;
}

}  // namespace lanewise::io
