#include "common/session.hpp"
#include "common/signals.hpp"
#include "parse/command_line.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

namespace halograph::cli {
namespace {

ExitStatus run(const Print& command) {
  write_out(command.text);
  return success;
}

/// One write, so that the lines of several ranks do not mix.
void complain(std::string message) {
  std::ranges::replace_if(message, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  std::cerr << "halograph: " + message + "\n";
}

/// The other ranks may be waiting for this one.
void abort_other_ranks() {
  int started = 0;
  int ranks = 1;
  MPI_Initialized(&started);
  if (started != 0) {
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  }
  if (ranks > 1) {
    MPI_Abort(MPI_COMM_WORLD, failure);
  }
}

int run_command_line(int argc, const char* const* argv) {
  try {
    if (::fcntl(STDOUT_FILENO, F_GETFD) < 0) { // the next file to be opened would take its place
      throw Error("standard output is closed");
    }
    clean_up_on_signals();
    return std::visit([](const auto& command) { return run(command); }, parse(argc, argv));
  } catch (const InvalidArgument& error) { // which every rank has found, or been told
    complain(error.what());
    return bad_input;
  } catch (const std::exception& error) {
    complain(dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory"
                                                                    : error.what());
    abort_other_ranks();
    return failure;
  }
}

} // namespace
} // namespace halograph::cli

int main(int argc, char** argv) {
  return halograph::cli::run_command_line(argc, argv);
}
