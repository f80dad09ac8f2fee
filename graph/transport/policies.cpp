#include "graph/transport/policies.hpp"

#include "graph/util/environment.hpp"
#include "graph/util/text.hpp"

#include <algorithm>
#include <cctype>

namespace halograph {
namespace {

using detail::Side;

struct Entry {
  std::string_view name;
  detail::Sides sides;
};

constexpr std::array<Entry, all_policies.size()> table{{
    {"basic", {Side::staged, Side::staged}},
    {"zero-copy-pack", {Side::mapped, Side::staged}},
    {"zero-copy-read", {Side::staged, Side::mapped}},
    {"zero-copy", {Side::mapped, Side::mapped}},
    {"gdr-send", {Side::direct, Side::staged}},
    {"gdr-recv", {Side::staged, Side::direct}},
    {"gdr", {Side::direct, Side::direct}},
    {"zero-copy-pack-gdr-recv", {Side::mapped, Side::direct}},
    {"gdr-send-zero-copy-read", {Side::direct, Side::mapped}},
    {"peer", {}},
}};

const Entry& entry_of(Policy policy) {
  const auto index = static_cast<std::size_t>(policy);
  detail::require(index < table.size(), "there is no policy number ", index);
  return table[index];
}

/// In lower case, with hyphens for underscores and without spaces around it.
std::string normalised(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  std::string word(text.substr(0, text.find_last_not_of(" \t\r\n") + 1));
  std::ranges::transform(word, word.begin(), [](unsigned char c) {
    return c == '_' ? '-' : static_cast<char>(std::tolower(c));
  });
  return word;
}

std::vector<Policy> policies_in(const char* variable) {
  try {
    return parse_policies(detail::environment(variable));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(detail::concat(variable, ": ", error.what()));
  }
}

} // namespace

std::string_view to_string(Policy policy) {
  return entry_of(policy).name;
}

std::vector<Policy> parse_policies(std::string_view names) {
  std::vector<Policy> policies;
  std::istringstream list{std::string(names)};
  for (std::string given; std::getline(list, given, ',');) {
    if (const std::string name = normalised(given); !name.empty()) {
      const auto index = std::ranges::find(table, name, &Entry::name) - table.begin();
      detail::require(index < std::ssize(table), "'", given, "' is not one of ",
                      detail::names_of(all_policies));
      policies.push_back(static_cast<Policy>(index));
    }
  }
  return policies;
}

namespace detail {

Sides sides_of(Policy policy) {
  return entry_of(policy).sides;
}

bool is_gdr(Policy policy) {
  const auto [send, receive] = sides_of(policy);
  return send == Side::direct || receive == Side::direct;
}

std::string names_of(std::span<const Policy> policies) {
  std::string names;
  for (const Policy policy : policies) {
    names += concat(names.empty() ? "" : ", ", to_string(policy));
  }
  return names;
}

TuningOptions completed(TuningOptions options) {
  if (!options.measure) {
    const std::string word = normalised(environment("HALOGRAPH_TUNE"));
    options.measure = word.empty() || word == "on" || word == "1";
    require(*options.measure || word == "off" || word == "0", "HALOGRAPH_TUNE: '", word,
            "' is not on or off");
  }
  if (!options.force && normalised(environment("HALOGRAPH_POLICY")) != "auto") {
    const std::vector<Policy> named = policies_in("HALOGRAPH_POLICY");
    require(named.size() <= 1, "HALOGRAPH_POLICY: only one policy can be forced");
    options.force = named.empty() ? std::nullopt : std::optional(named[0]);
  }
  if (options.enable.empty()) {
    options.enable = policies_in("HALOGRAPH_ENABLE_POLICIES");
  }
  if (options.disable.empty()) {
    options.disable = policies_in("HALOGRAPH_DISABLE_POLICIES");
  }
  if (options.cache.empty()) {
    options.cache = environment("HALOGRAPH_TUNE_CACHE");
  }
  if (options.cache.empty() && !user_cache().empty()) {
    options.cache = user_cache() / "tuning";
  }
  return options;
}

bool is_asked_for(const TuningOptions& options, Policy policy) {
  return options.force == policy || std::ranges::count(options.enable, policy) > 0;
}

Policies::Policies(const TuningOptions& options, const Platform& platform) : platform_(platform) {
  const auto has = [](const std::vector<Policy>& list, Policy policy) {
    return std::ranges::find(list, policy) != list.end();
  };
  std::vector<Policy> listed;
  for (const Policy policy : all_policies) {
    const bool by_default = options.enable.empty() && !(platform.ipc_fails && is_gdr(policy));
    if ((by_default || has(options.enable, policy)) && !has(options.disable, policy) &&
        why_unusable(policy).empty()) {
      listed.push_back(policy);
    }
  }
  const Policy usual = platform.gpu ? Policy::basic : Policy::zero_copy;
  for (const Policy promising : {usual, Policy::peer}) {
    if (std::erase(listed, promising) > 0) {
      listed.insert(listed.begin(), promising);
    }
  }
  std::ranges::remove_copy(listed, std::back_inserter(fallbacks_), Policy::peer);
  if (fallbacks_.empty()) {
    fallbacks_.push_back(usual);
  }
  if (options.force) {
    const std::string reason = why_unusable(*options.force);
    require(reason.empty(), "the policy ", to_string(*options.force), " ", reason);
    listed = {*options.force};
  }
  require(!listed.empty(), "no policy is left: all that are usable here have been disabled",
          options.enable.empty() ? "" : ", or are not among " + names_of(options.enable));
  enabled_ = listed;
}

std::string Policies::why_unusable(Policy policy) const {
  if (!is_gdr(policy) || platform_.cuda_aware_mpi) {
    return "";
  }
  return platform_.gpu ? "needs a CUDA-aware MPI, and this one is not, or has that switched off"
                       : "needs the cuda backend and a CUDA-aware MPI";
}

std::vector<HaloPolicy> Policies::candidates(bool near, bool far) const {
  std::vector<HaloPolicy> ways;
  for (const Policy policy : enabled_) {
    if (policy != Policy::peer) {
      ways.push_back({.peer = false, .mpi = policy});
    } else if (near || enabled_.size() == 1) {
      for (const Policy fallback : std::span(fallbacks_).first(far ? fallbacks_.size() : 1)) {
        ways.push_back({.peer = true, .mpi = fallback});
      }
    }
  }
  return ways;
}

} // namespace detail
} // namespace halograph
