// MPI driven from inside a graph. On CPUs, a thread plays the GPU by the kernels' own protocol.

#include "graph/context/parts.hpp"
#include "graph/context/storage.hpp"
#include "graph/transport/host_core.hpp"
#include "graph/transport/relay.hpp"
#include "graph/transport/relay_channel.hpp"
#include "graph/transport/ring_channel.hpp"
#include "support/mpi_spy.hpp"
#include "support/systems.hpp"

#include <atomic>
#include <numeric>
#include <thread>

namespace halograph::test {
namespace {

using detail::Contact;
using detail::RelayChannel;

HALOGRAPH_SUITE_ON(PlayedRelays, Target::cpu);
HALOGRAPH_SUITE_ON(Relays, Target::cuda_captured);

/// Numbers that go to the next rank in `pieces`, and gain 1 there.
class RelayedLaps {
public:
  RelayedLaps(const Context& context, detail::Relay& relay, std::size_t count, std::size_t pieces)
      : context_(context), numbers_(count) {
    std::iota(numbers_.begin(), numbers_.end(), 1000 * context.rank());
    const std::size_t bytes = std::span(numbers_).size_bytes();
    const Buffer out(context, bytes, Memory::host);
    const Buffer in(context, bytes, Memory::host);
    const int tag = relay.next_tags();
    detail::Phase phase;
    for (std::size_t i = 0; i < pieces; ++i) {
      const auto piece = [&](const Buffer& whole) {
        return detail::Region::of(whole).bytes().subspan(i * bytes / pieces, bytes / pieces);
      };
      phase.sends.push_back({piece(out), (context.rank() + 1) % context.size(), tag});
      phase.receives.push_back(
          {piece(in), (context.rank() + context.size() - 1) % context.size(), tag});
    }
    channel_ = std::make_shared<RelayChannel>(context, 0, RelayChannel::Way{out, true},
                                              RelayChannel::Way{in, true}, std::vector{phase});
  }

  [[nodiscard]] RelayChannel* channel() const { return channel_.get(); }

  /// One kernel, with a thread for each block.
  void play(Contact contact, std::int32_t guard) {
    const detail::RelayTransfer transfer =
        channel_->transfer(contact, std::as_writable_bytes(std::span(numbers_)).data(),
                           detail::waiting_in(context_).guarded_by(&guard));
    {
      std::vector<std::jthread> blocks;
      for (int block = transfer.chunks.blocks - 1; block >= 0; --block) {
        blocks.emplace_back(transfer.sending ? detail::relay_send<detail::HostCore>
                                             : detail::relay_receive<detail::HostCore>,
                            transfer, block);
      }
    }
    for (std::int64_t& number : numbers_) {
      number += !transfer.sending && guard != 0 ? 1 : 0;
    }
  }

  void expect_after(int laps) const {
    const int ranks = context_.size();
    std::vector<std::int64_t> expected(numbers_.size());
    std::iota(expected.begin(), expected.end(),
              1000 * ((context_.rank() + (ranks - 1) * laps) % ranks) + laps);
    EXPECT_TRUE(numbers_ == expected) << numbers_.size() << " numbers";
  }

private:
  Context context_;
  std::vector<std::int64_t> numbers_;
  std::shared_ptr<RelayChannel> channel_;
};

/// Serves `channels` while another thread plays `graph`.
void serve_beside(const detail::Relay& relay, const std::vector<detail::Relayed*>& channels,
                  const std::function<void()>& graph) {
  std::atomic<bool> ended = false;
  const std::jthread gpu([&] {
    graph();
    ended = true;
  });
  relay.serve(channels, [&] { return ended.load(); }, [] {});
}

TEST_P(PlayedRelays, ExchangesOverlapGoInPiecesAndObeyTheirGuard) {
  detail::Relay relay(detail::communicator_of(context()), detail::watchdog_of(context()));
  // One chunk; and pieces that end within chunks, of which each block has several.
  std::array laps{RelayedLaps(context(), relay, 2, 1), RelayedLaps(context(), relay, 70'014, 7)};
  const MpiSpy spy;
  serve_beside(relay, {laps[0].channel(), laps[1].channel()}, [&] {
    for (const std::int32_t guard : {1, 1, 0, 1, 0}) {
      const std::size_t first = context().rank() % 2; // tags tell the exchanges apart
      laps[first].play(Contact::sends, guard);
      laps[1 - first].play(Contact::sends, guard);
      laps[0].play(Contact::waits, guard);
      laps[1].play(Contact::waits, guard);
    }
  });
  laps[0].expect_after(3);
  laps[1].expect_after(3);
  EXPECT_EQ(MpiSpy::calls().size(), 3U * 2 * (1 + 7));
}

TEST_P(PlayedRelays, UnequalMessagesToBothNeighboursPassThroughSmallRings) {
  using detail::RingChannel;
  detail::Relay relay(detail::communicator_of(context()), detail::watchdog_of(context()));
  const int tag = relay.next_tags();
  const int rank = context().rank();
  // In numbers. Some leave blocks with no share, and the largest is too large for MPI to buffer.
  const std::vector<std::pair<int, std::size_t>> steps_and_sizes{
      {1, 9002}, {1, 9002}, {1, 2}, {1, 300}, {-1, 9002}, {-1, 4000}, {-1, 18}};
  const auto rank_at = [&](int step) { return (rank + ranks() + step) % ranks(); };
  const auto way = [&](int sign, std::size_t slots) {
    RingChannel::Way made{.device = Buffer(context(), 31'326 * sizeof(std::int64_t)),
                          .ring = Buffer(context(), slots * 9002 * sizeof(std::int64_t)),
                          .messages = {}};
    std::span rest = detail::Region::of(made.device).bytes();
    for (const auto& [step, size] : steps_and_sizes) {
      made.messages.push_back({rest.first(size * sizeof(std::int64_t)), rank_at(sign * step), tag});
      rest = rest.subspan(size * sizeof(std::int64_t));
    }
    return made;
  };
  const auto numbers = [&](int sign, int lap) {
    std::vector<std::int64_t> all;
    for (const auto& [step, size] : steps_and_sizes) {
      for (std::size_t i = 0; i < size; ++i) {
        all.push_back((std::ssize(all) * 10 + lap) * ranks() + rank_at(sign * step));
      }
    }
    return all;
  };
  const RingChannel::Way out = way(1, 1 + rank % 3);
  const RingChannel::Way in = way(-1, 2 - rank % 2);
  RingChannel channel(context(), out, in);
  int last = 0;
  for (int lap = 0; const std::int32_t guard : {1, 1, 0, 1}) {
    const std::vector<std::int64_t> sent = numbers(0, ++lap);
    out.device.write(std::span(sent));
    serve_beside(relay, {&channel}, [&] {
      std::vector<std::jthread> blocks;
      for (int block = detail::RingTransfer::blocks - 1; block >= 0; --block) {
        blocks.emplace_back(detail::pass_through_ring<detail::HostCore>,
                            channel.transfer(detail::waiting_in(context()).guarded_by(&guard)),
                            block);
      }
    });
    last = guard != 0 ? lap : last;
    std::vector<std::int64_t> found(sent.size());
    in.device.read(std::span(found));
    EXPECT_TRUE(found == numbers(-1, last)) << "lap " << lap;
  }
}

TEST_P(PlayedRelays, AnObserverIsCalledWhileAGraphIsServed) {
  detail::Watchdog& watchdog = detail::watchdog_of(context());
  detail::Relay relay(detail::communicator_of(context()), watchdog);
  RelayedLaps laps(context(), relay, 2, 1);
  std::atomic<bool> observed = false;
  watchdog.observe([&] { observed = true; });
  const auto graph = [&] {
    for (volatile std::uint32_t& pulse = watchdog.wait_limit().flags->pulse; !observed;) {
      pulse = pulse + 1;
      std::this_thread::yield();
    }
    laps.play(Contact::sends, 1);
    laps.play(Contact::waits, 1);
  };
  serve_beside(relay, {laps.channel()}, graph);
  watchdog.observe({});
  EXPECT_TRUE(observed);
  laps.expect_after(1);
}

TEST_P(PlayedRelays, ContextsOnThreadsTakeTurnsInTheSameOrderOnAllRanks) {
  if (ranks() == 1) {
    GTEST_SKIP() << "it takes two ranks";
  }
  std::vector<std::unique_ptr<detail::Relay>> relays(3);
  for (auto& relay : relays) {
    relay = std::make_unique<detail::Relay>(detail::communicator_of(context()),
                                            detail::watchdog_of(context()));
  }
  {
    std::vector<std::jthread> threads;
    threads.reserve(relays.size());
    for (int i = 0; const auto& relay : relays) {
      threads.emplace_back([&relay, own = i++] {
        for (int launch = 0; launch < 5; ++launch) {
          const auto turn = relay->take_turn();
          EXPECT_THAT(detail::communicator_of(context()).gather(own), testing::Each(own));
        }
      });
    }
  }
}

Context without_peer() {
  return Context({.backend = Backend::cuda,
                  .timeout = std::chrono::seconds(30),
                  .tuning = {.disable = {Policy::peer}}});
}

TEST_P(Relays, ASolveThatEndsInMidTripSendsNothingMore) {
  const Context context = without_peer();
  const Lattice lattice(context, {2, 2, 2, 2 * ranks()}, {.self_halo = true});
  const CoarseOperator m = shifted_twins(lattice, {.n = 4}, 1.2).ours;
  const auto v = random_vectors(lattice, m.shape(), 2, 1);
  std::vector<std::size_t> calls;
  for (const int steps : {1, 2, 3, 4}) { // of a trip of eight
    const Solver solver(m, SchurOperator(m), {.tolerance = 0, .max_iterations = steps});
    solver.solve(v[0], v[1]);
    const std::int64_t launches = context.counters().graph_launches;
    const MpiSpy spy;
    EXPECT_EQ(solver.solve(v[0], v[1]).iterations, steps);
    EXPECT_EQ(context.counters().graph_launches, launches + 1);
    calls.push_back(MpiSpy::calls().size());
    EXPECT_EQ(2 * std::ranges::count(MpiSpy::calls(), true, &MpiCall::sends), calls.back());
  }
  EXPECT_GT(calls[1], calls[0]);
  EXPECT_EQ(calls[3] - calls[2], calls[1] - calls[0]);
  EXPECT_EQ(calls[2] - calls[1], calls[1] - calls[0]);
}

TEST_P(Relays, TheCallingThreadHearsOfProgress) {
  const Lattice lattice(without_peer(), {2, 2, 2, 2 * ranks()}, {.self_halo = true});
  const CoarseOperator m = shifted_twins(lattice, {.n = 4}, 1.2).ours;
  const auto v = random_vectors(lattice, m.shape(), 2, 1);
  std::vector<std::thread::id> callers;
  const auto note = [&](const SolveProgress&) { callers.push_back(std::this_thread::get_id()); };
  Solver(m, {.tolerance = 0, .max_iterations = 40, .progress = note}).solve(v[0], v[1]);
  EXPECT_FALSE(callers.empty());
  EXPECT_THAT(callers, testing::Each(std::this_thread::get_id()));
}

// The thread that launches a graph also serves it, so the launch must not wait for the graph.
TEST_P(Relays, ALongGraphIsServedToItsEnd) {
  if (ranks() > 1) {
    GTEST_SKIP() << "ranks that share a GPU take milliseconds an exchange";
  }
  const auto chain_in = [](const Context& context, int n) {
    const Lattice lattice(context, {4, 4, 4, 4}, {.self_halo = true});
    const CoarseOperator m = shifted_twins(lattice, {.n = n, .form = Form::split}, 1).ours;
    const auto v = random_vectors(lattice, m.shape(), 2, 1);
    Program chain(context);
    for (int i = 0; i < 3000; ++i) {
      m.record(chain, v[1], v[0]);
    }
    chain.launch();
    return gathered(v[1]);
  };
  for (const int n : {2, 32}) { // in one line, and with branches
    EXPECT_EQ(chain_in(without_peer(), n), chain_in(context(), n));
  }
}

} // namespace
} // namespace halograph::test
