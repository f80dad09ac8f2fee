#include "graph/context/parts.hpp"
#include "graph/context/storage.hpp"
#include "graph/program/recorder.hpp"
#include "graph/transport/halo_exchange.hpp"
#include "graph/transport/ipc_windows.hpp"
#include "graph/transport/staging.hpp"
#include "support/affine.hpp"
#include "support/arrays.hpp"
#include "support/mpi_spy.hpp"

#include <numeric>
#include <set>

namespace halograph::test {
namespace {

using detail::HaloExchange;
using detail::ipc_windows_of;
using detail::policies_of;

HALOGRAPH_SUITE_ON_TARGETS(Exchanges);
HALOGRAPH_SUITE_ON_POLICIES(ExchangesByPolicy);
HALOGRAPH_SUITE_ON(CapturedExchanges, Target::cuda_captured);

/// To the next rank and to the last, with the tags 0 and 1.
detail::HaloFaces both_ways(const Context& context, std::size_t bytes) {
  const int next = (context.rank() + 1) % context.size();
  const int last = (context.rank() + context.size() - 1) % context.size();
  return {.sends = {{next, 0, bytes}, {last, 1, bytes}},
          .receives = {{last, 0, bytes}, {next, 1, bytes}}};
}

/// Tokens of `count` numbers that go both ways round the ranks, a step in each lap.
class Ring {
public:
  Ring(const Context& context, std::size_t count)
      : context_(context), faces_(both_ways(context, count * sizeof(std::int64_t))),
        exchange_(context, faces_, policies_of(context).candidates(true, false).at(0)),
        lap_(context) {
    std::vector<std::int64_t> values(count);
    std::iota(values.begin(), values.end(), context.rank());
    const auto add = [&](const Buffer& to, const Buffer& from, std::int64_t offset) {
      Codelet codelet = affine_codelet(to, from, 1, offset);
      codelet.tile = 0;
      lap_.add(codelet);
    };
    for (std::size_t way = 0; way < 2; ++way) {
      tokens_[way] = Buffer(context, std::span(values).size_bytes());
      tokens_[way].write(std::span(values));
      add(exchange_.outgoing(way), tokens_[way], 0);
    }
    exchange_.record_send(lap_);
    exchange_.record_wait(lap_);
    add(tokens_[0], exchange_.incoming(0), 100);
    add(tokens_[1], exchange_.incoming(1), -100);
  }

  [[nodiscard]] const detail::HaloFaces& faces() const { return faces_; }
  [[nodiscard]] const HaloExchange& exchange() const { return exchange_; }
  [[nodiscard]] Program& lap() { return lap_; }

  /// `laps` is one more than a multiple of the ranks.
  void expect_tokens_after(int laps) const {
    const int ranks = context_.size();
    std::vector<std::int64_t> expected(tokens_[0].size() / sizeof(std::int64_t));
    for (const int step : {1, -1}) {
      std::iota(expected.begin(), expected.end(),
                (context_.rank() + ranks - step) % ranks + 100 * step * laps);
      std::vector<std::int64_t> found(expected.size());
      tokens_[step == 1 ? 0 : 1].read(std::span(found));
      EXPECT_TRUE(found == expected) << expected.size() << " numbers, step " << step;
    }
  }

private:
  Context context_;
  detail::HaloFaces faces_;
  HaloExchange exchange_;
  std::array<Buffer, 2> tokens_;
  Program lap_;
};

TEST_P(ExchangesByPolicy, TokensGoBothWaysRoundARing) {
  const Context context = forced();
  // Less than a face's padding, several pieces, and more than a `RingChannel` holds.
  for (const std::size_t count : {1, 40'001, 300'001}) {
    Ring ring(context, count);
    const int laps = 3 * ranks() + 1;
    for (int i = 0; i < laps; ++i) {
      ring.lap().submit();
    }
    ring.expect_tokens_after(laps);
  }
}

/// Of a face that cannot be taken for one of StarPU-MPI's envelopes.
constexpr std::size_t spied_numbers = 100;

/// The faces that MPI is given in one lap. StarPU-MPI takes a message that comes before its receive
/// into a buffer of its own, so it may send only when all ranks have submitted theirs.
std::vector<MpiCall> faces_given_to_mpi(Ring& ring) {
  const MpiSpy spy;
  MpiSpy::hold_sends();
  ring.lap().launch();
  MPI_Barrier(MPI_COMM_WORLD);
  MpiSpy::release_sends();
  ring.expect_tokens_after(1);
  return MpiSpy::calls(spied_numbers * sizeof(std::int64_t));
}

/// Unless the relay makes the calls, they are those of the program's node of messages.
void expect_as_recorded(const Program& program, const MpiCall& call, const Buffer& face) {
  const std::span nodes(detail::recorder_of(program).dag().nodes());
  if (std::ranges::any_of(nodes, [](const detail::Node& node) { return !node.relayed.empty(); })) {
    return;
  }
  const auto node = std::ranges::find_if(nodes, [](const detail::Node& each) {
    return std::holds_alternative<detail::Messages>(each.work);
  });
  ASSERT_TRUE(node != nodes.end());
  const auto& all = std::get<detail::Messages>(node->work);
  const std::vector<detail::Message>& recorded = call.sends ? all.sends : all.receives;
  const auto message = std::ranges::find(recorded, call.peer, &detail::Message::peer);
  ASSERT_TRUE(message != recorded.end());
  EXPECT_TRUE(message->buffer.overlaps(face));
  EXPECT_EQ(call.bytes.data(), detail::Region::of(mpi_buffer(*message)).bytes().data());
}

/// At one end of a face's way: the memory that the kernel uses, and then any other that MPI got.
std::string memories_of(Ring& ring, const std::vector<MpiCall>& calls, bool sends,
                        std::size_t way) {
  const int peer = (sends ? ring.faces().sends : ring.faces().receives)[way].peer;
  const auto call = std::ranges::find_if(
      calls, [&](const MpiCall& each) { return each.sends == sends && each.peer == peer; });
  if (call == calls.end()) {
    return "no message";
  }
  const Buffer& face = sends ? ring.exchange().outgoing(way) : ring.exchange().incoming(way);
  expect_as_recorded(ring.lap(), *call, face);

  const auto name = [](const std::byte* address) {
    return is_gpu_memory(address) ? "GPU" : "host";
  };
  const std::byte* used = detail::Region::of(face).bytes().data();
  const std::byte* given = call->bytes.data();
  const bool is_same = !std::less()(used, given) && std::less()(used, given + call->bytes.size());
  return is_same ? name(used) : detail::concat(name(used), " via ", name(given));
}

TEST_P(ExchangesByPolicy, MpiIsGivenTheMemoryThatThePolicyNames) {
  Ring ring(forced(), spied_numbers);
  const std::vector<MpiCall> calls = faces_given_to_mpi(ring);
  if (policy() == Policy::peer) {
    EXPECT_EQ(calls.size(), 0U);
    EXPECT_THAT(ring.lap().to_dot(), testing::Not(HasSubstr("communicate")));
    EXPECT_EQ(ring.exchange().outgoing(0) == ring.exchange().incoming(0), ranks() == 1);
    Ring by_mpi(baseline(), spied_numbers);
    EXPECT_NE(faces_given_to_mpi(by_mpi).size(), 0U) << "the spy sees nothing";
    return;
  }
  const std::string name(to_string(policy()));
  const auto expected = [&](const std::string& mapped, const std::string& direct) {
    if (name == "zero-copy" || name.find(mapped) != std::string::npos) {
      return "host";
    }
    if (name == "gdr" || name.find(direct) != std::string::npos) {
      return "GPU";
    }
    return target() == Target::cpu ? "host via host" : "GPU via host";
  };
  for (std::size_t way = 0; way < 2; ++way) {
    EXPECT_EQ(memories_of(ring, calls, true, way), expected("copy-pack", "gdr-send"));
    EXPECT_EQ(memories_of(ring, calls, false, way), expected("copy-read", "gdr-recv"));
  }
  EXPECT_EQ(calls.size(), ranks() > 2 ? 4U : 2U) << "one message to and from each neighbour";
}

TEST_P(CapturedExchanges, LargeFacesGoInPiecesThroughLittleHostMemory) {
  constexpr std::size_t bytes = 8 << 20;
  Ring ring(context_with({.tuning = {.force = Policy::basic}}), bytes / sizeof(std::int64_t));
  const std::vector<MpiCall> calls = faces_given_to_mpi(ring);
  std::set<const std::byte*> places;
  for (const MpiCall& call : calls) {
    EXPECT_EQ(call.bytes.size(), 1U << 20);
    places.insert(call.bytes.data());
  }
  EXPECT_EQ(calls.size(), 2U * 16);
  EXPECT_EQ(places.size(), 2U * 2);
}

TEST_P(Exchanges, AWindowIsLentAgainOnlyWhenNoRankHoldsIt) {
  const Context context = context_with({.tuning = {.force = Policy::peer}});
  detail::IpcWindows& windows = ipc_windows_of(context);
  auto held = windows.lease(1000);
  const detail::IpcWindow* first = held.get();
  if (context.rank() > 0) {
    held.reset();
  }
  EXPECT_NE(windows.lease(1000).get(), first);
  held.reset();
  EXPECT_EQ(windows.lease(1000).get(), first);
}

} // namespace
} // namespace halograph::test
