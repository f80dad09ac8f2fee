#include "common/names.hpp"
#include "common/session.hpp"

#include <iomanip>
#include <sstream>

namespace halograph::cli {
namespace {

/// Each rank's `mine`, on rank 0.
std::vector<Json> gathered(const Context& context, const Json& mine) {
  std::string text = mine.dump(-1, ' ', false, Json::error_handler_t::replace);
  const auto width =
      static_cast<int>(over_ranks(context, static_cast<double>(text.size()), MPI_MAX));
  text.resize(static_cast<std::size_t>(width), ' ');
  std::string all(context.rank() == 0 ? text.size() * static_cast<std::size_t>(context.size()) : 0,
                  ' ');
  MPI_Gather(text.data(), width, MPI_CHAR, all.data(), width, MPI_CHAR, 0, MPI_COMM_WORLD);
  std::vector<Json> parts;
  for (std::size_t at = 0; at < all.size(); at += text.size()) {
    parts.push_back(Json::parse(all.substr(at, text.size())));
  }
  return parts;
}

Json seat_of(const Context& context) {
  std::vector<int> peers;
  for (int rank = 0; rank < context.size(); ++rank) {
    if (rank != context.rank() && context.reaches(rank)) {
      peers.push_back(rank);
    }
  }
  const Placement& placement = context.placement();
  return {{"rank", context.rank()},
          {"node", placement.node},
          {"device", context.device_name()},
          {"gpus", placement.gpus},
          {"workers", context.cpu_workers()},
          {"cores", placement.cores},
          {"peers", peers}};
}

std::string line_for(const Json& seat) {
  std::ostringstream line;
  line << "rank " << seat["rank"] << " on " << seat["node"].get<std::string>() << ": "
       << seat["device"].get<std::string>();
  for (const auto& [key, label] :
       {std::pair{"gpus", "GPUs"}, {"cores", "cores"}, {"peers", "peer to ranks"}}) {
    if (!seat[key].empty()) {
      line << ", " << label << ' ' << ranges_of(seat[key]);
    }
  }
  line << ", " << counted(seat["workers"], "worker") << '\n';
  return line.str();
}

} // namespace

ExitStatus run(const Info& command) {
  const Context context = open_context(command.common);
  Json report{{"version", version},
              {"backend", name_of(context.backend(), backend_names())},
              {"executor", name_of(context.executor(), executor_names())},
              {"device", context.device_name()},
              {"ranks", context.size()},
              {"placement", gathered(context, seat_of(context))},
              {"policies", Json::array()},
              {"left_out", Json::object()}};
  std::ostringstream text;
  text << "halograph " << version << ", backend " << report["backend"].get<std::string>()
       << ", executor " << report["executor"].get<std::string>() << '\n';
  for (const Json& seat : report["placement"]) {
    text << line_for(seat);
  }
  if (command.lattice) {
    const Lattice lattice(context, *command.lattice, command.common.lattice);
    report["grid"] = lattice.grid();
    text << "lattice " << to_text(lattice.extents()) << ": grid " << to_text(lattice.grid())
         << ", domains of " << to_text(lattice.local_domains()[0].extents) << '\n';
  }
  text << "policies:";
  for (const Policy policy : all_policies) {
    std::string state = "usable";
    if (std::ranges::count(context.policies(), policy) > 0) {
      report["policies"].push_back(to_string(policy));
    } else {
      state = context.why_unusable(policy).empty() ? "not enabled" : context.why_unusable(policy);
      report["left_out"][std::string(to_string(policy))] = state;
    }
    text << "\n  " << std::left << std::setw(25) << to_string(policy) << state;
  }
  print(context, command.common, report, text.str());
  return success;
}

} // namespace halograph::cli
