#include "graph/util/draft.hpp"

#include "graph/util/text.hpp"

#include <halograph/graph/context.hpp>

#include <mutex>
#include <random>
#include <set>
#include <vector>

namespace halograph {
namespace detail {
namespace {

namespace fs = std::filesystem;

struct OpenDrafts {
  std::mutex mutex;
  std::set<const Draft*> all;
};

OpenDrafts& open_drafts() {
  static OpenDrafts& drafts = *new OpenDrafts; // a signal may come while the process exits
  return drafts;
}

} // namespace

Draft::Draft(fs::path path, fs::path target) : path_(std::move(path)), target_(std::move(target)) {
  const std::scoped_lock lock(open_drafts().mutex);
  open_drafts().all.insert(this);
}

Draft::~Draft() {
  const std::scoped_lock lock(open_drafts().mutex);
  std::error_code ignored;
  fs::remove(path_, ignored);
  open_drafts().all.erase(this);
}

fs::path Draft::name_beside(const fs::path& target) {
  return target.parent_path() / concat(".halograph-", std::random_device{}(), ".part");
}

void Draft::create(const std::function<void()>& open) {
  const std::scoped_lock lock(open_drafts().mutex);
  open();
}

void Draft::publish(std::span<const Draft* const> drafts) {
  struct Move {
    fs::path from;
    fs::path to;
    const Draft* draft;
  };
  const std::scoped_lock lock(open_drafts().mutex);
  std::error_code error;
  std::vector<Move> moves;
  for (const Draft* draft : drafts) {
    if (const auto earlier = fs::status(draft->target_, error); fs::exists(earlier)) {
      fs::permissions(draft->path_, earlier.permissions(), error);
      if (drafts.size() > 1) {
        const std::string ending = concat('.', draft->target_.filename().string(), ".old");
        moves.push_back({draft->target_, fs::path(draft->path_).replace_extension(ending), draft});
      }
    }
  }
  const std::size_t aside = moves.size();
  for (const Draft* draft : drafts) {
    moves.push_back({draft->path_, draft->target_, draft});
  }
  for (std::size_t done = 0; done < moves.size(); ++done) {
    if (fs::rename(moves[done].from, moves[done].to, error); error) {
      const std::string message = moves[done].draft->target_.string() + ": " + error.message();
      while (done-- > 0) {
        fs::rename(moves[done].to, moves[done].from, error);
      }
      throw Error(message);
    }
  }
  for (const Move& move : std::span(moves).first(aside)) {
    fs::remove(move.to, error);
  }
}

} // namespace detail

void abandon_writes() {
  detail::open_drafts().mutex.lock(); // for good
  for (const detail::Draft* draft : detail::open_drafts().all) {
    std::error_code ignored;
    std::filesystem::remove(draft->path(), ignored);
  }
}

} // namespace halograph
