#include "graph/program/graphviz.hpp"

#include "graph/starpu/trace.hpp"

#include <iomanip>

namespace halograph::detail {
namespace {

/// Node i of `dag` is called `prefix` and then i. A loop is a node, in a box with its body.
// NOLINTNEXTLINE(misc-no-recursion): as deep as loops nest
void write(std::ostream& out, const Dag& dag, const std::string& prefix) {
  for (std::size_t i = 0; i < dag.nodes().size(); ++i) {
    const Node& node = dag.nodes()[i];
    const std::string id = concat(prefix, i);
    const std::string name = name_of(node);
    const unsigned colour = colour_of(name);
    const auto* loop = std::get_if<Loop>(&node.work);
    if (loop != nullptr) {
      out << "  subgraph cluster_" << id << " {\n";
    }
    out << "  " << id << " [label=" << std::quoted(name)
        << concat(", color=\"#", std::hex, std::setfill('0'), std::setw(6), colour, '"')
        << (node.on_gpu ? ", shape=box" : "") << "];\n";
    if (loop != nullptr) {
      write(out, *loop->body, id + "_");
      for (std::size_t j = 0; j < loop->body->nodes().size(); ++j) {
        if (loop->body->nodes()[j].predecessors.empty()) {
          out << "  " << id << " -> " << id << '_' << j << " [style=dashed];\n";
        }
      }
      out << "  }\n";
    }
    for (const std::size_t predecessor : node.predecessors) {
      out << "  " << prefix << predecessor << " -> " << id << ";\n";
    }
  }
}

} // namespace

std::string to_dot(const Dag& dag) {
  std::ostringstream out;
  out << "digraph program {\n  node [penwidth=3];\n";
  write(out, dag, "n");
  out << "}\n";
  return out.str();
}

} // namespace halograph::detail
