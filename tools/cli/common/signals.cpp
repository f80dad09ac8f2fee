#include "common/signals.hpp"

#include <halograph/graph/context.hpp>

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <thread>

namespace halograph::cli {
namespace {

// NOLINTBEGIN(*-avoid-non-const-global-variables): a handler is given nothing else
sem_t signalled;
std::atomic<int> caught;
// NOLINTEND(*-avoid-non-const-global-variables)

extern "C" void pass_signal_on(int number) {
  caught = number;
  ::sem_post(&signalled);
}

} // namespace

void clean_up_on_signals() {
  ::sem_init(&signalled, 0, 0);
  std::thread([] {
    while (::sem_wait(&signalled) != 0) {
    }
    abandon_writes();
    const int number = caught;
    std::ignore = std::signal(number, SIG_DFL);
    std::ignore = std::raise(number);
  }).detach();
  std::ignore = std::signal(SIGXFSZ, SIG_IGN); // so that the write fails, as on a full disk
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, pass_signal_on) == SIG_IGN) {
      std::ignore = std::signal(number, SIG_IGN);
    }
  }
}

} // namespace halograph::cli
