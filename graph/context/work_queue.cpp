#include "graph/context/work_queue.hpp"

namespace halograph::detail {

void WorkQueue::set_stream(CUstream_st* stream) {
  require(devices_->gpus() != nullptr || stream == nullptr,
          "stream must be null on the cpu backend");
  enter(Submission::stream);
  if (devices_->gpus() != nullptr) {
    devices_->gpus()->use_stream(stream);
  }
  follows_caller_ = true;
}

void WorkQueue::enter(Submission way) {
  watchdog_->check();
  if (way_ == way) {
    return;
  }
  settle();
  way_ = way;
  if (way != Submission::stream) {
    awake_.emplace(devices_->runtime());
  }
}

void WorkQueue::settle() {
  watchdog_->check();
  if (way_ == Submission::stream) {
    devices_->device().synchronize();
  } else if (way_ != Submission::none) {
    tracker_.wait(*watchdog_);
  }
  awake_.reset();
  // The caller may add to its stream at will.
  way_ = follows_caller_ ? Submission::stream : Submission::none;
}

void WorkQueue::leave() {
  if (follows_caller_) {
    wait();
  }
}

void WorkQueue::wait() {
  settle();
  tracker_.rethrow();
}

void WorkQueue::catch_up() {
  tracker_.wait(*watchdog_);
  tracker_.rethrow();
}

void WorkQueue::lend_to(const std::function<void()>& function) {
  const Submission way = way_;
  wait();
  function();
  wait();
  enter(way);
}

bool WorkQueue::drain() noexcept {
  try {
    settle();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

} // namespace halograph::detail
