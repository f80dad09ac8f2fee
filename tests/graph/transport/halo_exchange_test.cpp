#include "graph/context/parts.hpp"
#include "graph/program/recorder.hpp"
#include "graph/transport/halo_exchange.hpp"
#include "graph/transport/ipc_windows.hpp"
#include "graph/transport/staging.hpp"
#include "support/affine.hpp"
#include "support/fields.hpp"

#include <numeric>

namespace halograph::test {
namespace {

using detail::HaloExchange;
using detail::ipc_windows_of;
using detail::policies_of;
using detail::recorder_of;
using detail::storage_of;

HALOGRAPH_SUITE_ON_TARGETS(Exchanges);

/// To the next rank and to the last, with the tags 0 and 1.
detail::HaloFaces both_ways(const Context& context, std::size_t bytes) {
  const int next = (context.rank() + 1) % context.size();
  const int last = (context.rank() + context.size() - 1) % context.size();
  return {.sends = {{next, 0, bytes}, {last, 1, bytes}},
          .receives = {{last, 0, bytes}, {next, 1, bytes}}};
}

detail::HaloPolicy transport_of(const Context& context) {
  return policies_of(context).candidates(true, false)[0];
}

TEST_P(Exchanges, TokensGoBothWaysRoundARingUnderEveryPolicy) {
  for_each_policy([&](const Context& context) {
    for (const std::size_t count : {1, 40'001}) { // less than a word of mail, and several pieces
      const std::size_t bytes = count * sizeof(std::int64_t);
      const HaloExchange exchange(context, both_ways(context, bytes), transport_of(context));
      std::vector<std::int64_t> values(count);
      std::iota(values.begin(), values.end(), context.rank());
      const std::array tokens{Buffer(context, bytes), Buffer(context, bytes)};
      Program lap(context);
      const auto add = [&](const Buffer& to, const Buffer& from, std::int64_t offset) {
        Codelet codelet = affine_codelet(to, from, 1, offset);
        codelet.tile = 0;
        lap.add(codelet);
      };
      for (std::size_t way = 0; way < 2; ++way) {
        tokens[way].write(std::span(values));
        add(exchange.outgoing(way), tokens[way], 0);
      }
      exchange.record_send(lap);
      exchange.record_wait(lap);
      add(tokens[0], exchange.incoming(0), 100);
      add(tokens[1], exchange.incoming(1), -100);
      const int laps = 3 * ranks() + 1;
      for (int i = 0; i < laps; ++i) {
        lap.submit();
      }
      for (const int step : {1, -1}) {
        std::iota(values.begin(), values.end(),
                  (context.rank() + ranks() - step) % ranks() + 100 * step * laps);
        std::vector<std::int64_t> found(count);
        tokens[step == 1 ? 0 : 1].read(std::span(found));
        EXPECT_TRUE(found == values) << count << " numbers, step " << step;
      }
    }
  });
}

/// The memory that the kernel uses, and then any other that MPI is given.
std::string memories_of(const detail::Message& message, const Buffer& used) {
  const auto name = [](const Buffer& buffer) {
    return storage_of(buffer).on_gpu() ? "GPU" : "host";
  };
  EXPECT_TRUE(message.buffer.overlaps(used));
  const Buffer& given = mpi_buffer(message);
  return given.overlaps(used) ? name(used) : detail::concat(name(used), " via ", name(given));
}

TEST_P(Exchanges, MpiIsGivenTheMemoryThatThePolicyNames) {
  const std::string staged = GetParam() == Target::cpu ? "host via host" : "GPU via host";
  for_each_policy([&](const Context& context) {
    const HaloExchange exchange(context, both_ways(context, 64), transport_of(context));
    Program program(context);
    exchange.record_send(program);
    const auto& nodes = recorder_of(program).dag().nodes();
    const std::string name(to_string(context.policies()[0]));
    if (name == "peer") {
      EXPECT_THAT(program.to_dot(), testing::Not(HasSubstr("communicate")));
      EXPECT_EQ(exchange.outgoing(0) == exchange.incoming(0), ranks() == 1);
      return;
    }
    const auto expected = [&](const std::string& mapped, const std::string& direct) {
      if (name == "zero-copy" || name.find(mapped) != std::string::npos) {
        return std::string("host");
      }
      return name == "gdr" || name.find(direct) != std::string::npos ? "GPU" : staged;
    };
    const auto& [sends, receives] = std::get<detail::Messages>(nodes.at(0).work);
    const auto tag_0 = [](const auto& list) {
      return *std::ranges::find(list, 0, &detail::Message::tag);
    };
    EXPECT_EQ(memories_of(tag_0(sends), exchange.outgoing(0)), expected("copy-pack", "gdr-send"));
    EXPECT_EQ(memories_of(tag_0(receives), exchange.incoming(0)),
              expected("copy-read", "gdr-recv"));
    EXPECT_EQ(sends.size(), ranks() > 2 ? 2U : 1U) << "one message a neighbour";
  });
}

TEST_P(Exchanges, AWindowIsLentAgainOnlyWhenAllRanksHaveDoneWithIt) {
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
