#include "support/mpi_spy.hpp"

#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <mutex>
#include <optional>
#include <thread>

namespace halograph::test {
namespace {

std::atomic<bool> spying = false;

std::atomic<std::thread::id> only_caller;
std::atomic<bool> holding_others = false;

void check_caller() {
  if (const std::thread::id allowed = only_caller;
      allowed != std::thread::id() && allowed != std::this_thread::get_id()) {
    holding_others.wait(true);
    std::cerr << "MPI was called from a thread that may not\n";
    std::abort();
  }
}

struct SpyNotes {
  std::mutex mutex;
  std::condition_variable released;
  std::optional<std::thread::id> only_sender;
  std::vector<MpiCall> calls;
};

SpyNotes& spy_notes() {
  static SpyNotes notes;
  return notes;
}

void note_call(bool sends, int peer, const void* address, int count, MPI_Datatype type) {
  check_caller();
  if (!spying) {
    return;
  }
  int size = 0;
  PMPI_Type_size(type, &size);
  const std::span bytes(static_cast<const std::byte*>(address),
                        static_cast<std::size_t>(count) * static_cast<std::size_t>(size));
  const std::thread::id self = std::this_thread::get_id();
  SpyNotes& notes = spy_notes();
  std::unique_lock lock(notes.mutex);
  notes.calls.push_back({sends, peer, bytes});
  notes.released.wait(lock, [&] { return !sends || notes.only_sender.value_or(self) == self; });
}

} // namespace

void confine_mpi_to_this_thread() {
  only_caller = std::this_thread::get_id();
}

void hold_other_threads_out_of_mpi() {
  holding_others = true;
  confine_mpi_to_this_thread();
}

MpiSpy::MpiSpy() {
  const std::scoped_lock lock(spy_notes().mutex);
  spy_notes().calls.clear();
  spying = true;
}

MpiSpy::~MpiSpy() {
  spying = false;
  release_sends();
}

void MpiSpy::hold_sends() {
  const std::scoped_lock lock(spy_notes().mutex);
  spy_notes().only_sender = std::this_thread::get_id();
}

void MpiSpy::release_sends() {
  const std::scoped_lock lock(spy_notes().mutex);
  spy_notes().only_sender.reset();
  spy_notes().released.notify_all();
}

std::vector<MpiCall> MpiSpy::calls(std::size_t least_bytes) {
  const std::scoped_lock lock(spy_notes().mutex);
  std::vector<MpiCall> large;
  std::ranges::copy_if(spy_notes().calls, std::back_inserter(large),
                       [&](const MpiCall& call) { return call.bytes.size() >= least_bytes; });
  return large;
}

} // namespace halograph::test

// These are all that the library and StarPU-MPI send and receive with.

int MPI_Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  halograph::test::note_call(true, dest, buf, count, datatype);
  return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  halograph::test::note_call(true, dest, buf, count, datatype);
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Issend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request* request) {
  halograph::test::note_call(true, dest, buf, count, datatype);
  return PMPI_Issend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request* request) {
  halograph::test::note_call(false, source, buf, count, datatype);
  return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

// With those, all else by which the library communicates, and StarPU-MPI's polling.

int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  halograph::test::check_caller();
  return PMPI_Test(request, flag, status);
}

int MPI_Testsome(int incount, MPI_Request array_of_requests[], int* outcount,
                 int array_of_indices[], MPI_Status array_of_statuses[]) {
  halograph::test::check_caller();
  return PMPI_Testsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
}

int MPI_Iallgather(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf,
                   int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request* request) {
  halograph::test::check_caller();
  return PMPI_Iallgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm, request);
}

int MPI_Ibcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
               MPI_Request* request) {
  halograph::test::check_caller();
  return PMPI_Ibcast(buffer, count, datatype, root, comm, request);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
  halograph::test::check_caller();
  return PMPI_Ibarrier(comm, request);
}

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm* newcomm, MPI_Request* request) {
  halograph::test::check_caller();
  return PMPI_Comm_idup(comm, newcomm, request);
}

int MPI_Comm_free(MPI_Comm* comm) {
  halograph::test::check_caller();
  return PMPI_Comm_free(comm);
}

int MPI_Comm_rank(MPI_Comm comm, int* rank) {
  halograph::test::check_caller();
  return PMPI_Comm_rank(comm, rank);
}
