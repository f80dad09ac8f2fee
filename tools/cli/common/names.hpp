#pragma once

// The words for the library's choices, on the command line and in reports.

#include "common/commands.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace halograph::cli {

template <class Value>
using Names = std::vector<std::pair<std::string, Value>>;

inline Names<Backend> backend_names() {
  return {{"auto", Backend::automatic}, {"cpu", Backend::cpu}, {"cuda", Backend::cuda}};
}

inline Names<Executor> executor_names() {
  return {
      {"auto", Executor::automatic}, {"tasks", Executor::tasks}, {"captured", Executor::captured}};
}

inline Names<Method> method_names() {
  return {{"gcr", Method::gcr}, {"ca-gcr", Method::ca_gcr}, {"bicgstab", Method::bicgstab},
          {"mr", Method::mr},   {"cgnr", Method::cgnr},     {"direct", Method::direct}};
}

inline Names<Action> action_names() {
  return {
      {"wilson", Action::wilson}, {"staggered", Action::staggered}, {"dwf", Action::domain_wall}};
}

inline Names<TimeBoundary> boundary_names() {
  return {{"antiperiodic", TimeBoundary::antiperiodic},
          {"periodic", TimeBoundary::periodic},
          {"open", TimeBoundary::open}};
}

/// GCR is only used with multigrid.
inline Names<Method> propagation_names() {
  return {{"multigrid", Method::gcr}, {"bicgstab", Method::bicgstab}, {"cg", Method::cgnr}};
}

/// By the library's own words.
template <class Value>
Names<Value> names_of(std::initializer_list<Value> values) {
  Names<Value> names;
  for (const Value value : values) {
    names.emplace_back(to_string(value), value);
  }
  return names;
}

template <class Value>
std::string name_of(Value value, const Names<Value>& names) {
  return std::ranges::find(names, value, &Names<Value>::value_type::second)->first;
}

inline std::string to_text(const Extents& extents) {
  std::string text;
  for (const int extent : extents) {
    text += (text.empty() ? "" : ",") + std::to_string(extent);
  }
  return text;
}

} // namespace halograph::cli
