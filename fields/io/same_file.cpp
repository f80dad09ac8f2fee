#include "fields/io/same_file.hpp"

#include "graph/context/parts.hpp"
#include "graph/mpi/communicator.hpp"

namespace halograph::detail {

void require_same_file(const Context& context, const File* file) {
  struct Seen {
    std::uint64_t path;
    std::uint64_t identity;
  };
  const Communicator& communicator = communicator_of(context);
  const std::vector<Seen> all =
      communicator.gather(file != nullptr ? Seen{digest(file->label()), file->identity()} : Seen{});
  const auto agree = [&](std::uint64_t Seen::* member) {
    return std::ranges::count(all, all[0].*member, member) == std::ssize(all);
  };
  if (file == nullptr || !agree(&Seen::path) || agree(&Seen::identity)) {
    return;
  }
  std::uint32_t mine = 0;
  context.collectively([&] { mine = file->checksum(); });
  const std::vector<std::uint32_t> sums = communicator.gather(mine);
  const auto odd = std::ranges::find_if(sums, [&](std::uint32_t sum) { return sum != sums[0]; });
  require(odd == sums.end(), file->label(),
          ": the ranks see different files under this path: ", "rank ", odd - sums.begin(),
          "'s is not rank 0's");
}

} // namespace halograph::detail
