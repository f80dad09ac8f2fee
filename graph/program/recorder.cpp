#include "graph/program/recorder.hpp"

#include "graph/context/parts.hpp"
#include "graph/util/override.hpp"
#include "graph/util/text.hpp"

#include <algorithm>
#include <set>

namespace halograph::detail {

void Recorder::place(Node node) {
  require(recording_, "nothing can be added to a program that has run");
  if (!loops_.empty()) {
    loops_.back().body.add(std::move(node));
  } else if (start_now_) {
    start_now_(node);
  } else {
    dag_.add(std::move(node));
  }
}

void Recorder::append(Node node) {
  node.fenced = std::exchange(fence_is_due_, false) || node.fenced;
  if (keeps_script() && recording_) {
    script().add([node](Program& program) { recorder_of(program).append(node); });
  }
  place(std::move(node));
}

void Recorder::append_on_host(Node node) {
  if (const Buffer& token = rules_.ordering_token) {
    node.accesses.push_back({token, Mode::read});
  }
  append(std::move(node));
}

void Recorder::add(Codelet codelet, Contact contact, std::shared_ptr<Relayed> relayed) {
  const std::string& name = codelet.name;
  require(codelet.items >= 0 && codelet.tile >= 0, "codelet ", name, " has a negative size");
  const bool on_gpu = context_.backend() == Backend::cuda && codelet.cuda;
  require(on_gpu || codelet.cpu, "codelet ", name, " has no body for this backend");
  if (all_harmless_ && !in_revisable_ && on_gpu && codelet.accesses.size() < max_allocations) {
    codelet.accesses.push_back({guard(), Mode::read});
  }
  std::erase_if(codelet.accesses, [](const Access& access) { return !access.buffer; });
  std::set<const Storage*> allocations;
  for (const Access& access : codelet.accesses) {
    const Storage& storage = storage_of(access.buffer);
    require(storage.belongs_to(context_), "codelet ", name, " uses a buffer of another context");
    require(on_gpu || !storage.on_gpu(), "codelet ", name, " uses GPU memory but has no CUDA body");
    if (codelet.accesses.size() > max_allocations) {
      allocations.insert(&storage);
    }
  }
  require(allocations.size() <= max_allocations, "codelet ", name, " uses more than ",
          max_allocations, " allocations");
  if (codelet.items == 0) {
    return;
  }
  codelet.urgent = codelet.urgent || contact == Contact::sends;
  const bool is_ordered = codelet.urgent || contact == Contact::waits;
  Node node = make_node(std::move(codelet), on_gpu);
  node.contact = contact;
  if (relayed) {
    node.relayed.insert(std::move(relayed));
  }
  if (const Buffer& token = rules_.ordering_token; token && is_ordered) {
    node.accesses.push_back({token.slice(static_cast<std::size_t>(node.gpu), 1),
                             contact == Contact::waits ? Mode::write : Mode::read});
  }
  append(std::move(node));
}

void Recorder::add_harmless(const std::function<void()>& record) {
  const Override all(all_harmless_, true);
  record();
}

void Recorder::keep(const Precondition& precondition) {
  if (std::ranges::count(preconditions_, precondition) == 0) {
    preconditions_.push_back(precondition);
  }
}

void Recorder::add(const Precondition& precondition) {
  if (start_now_) {
    (*precondition)();
  }
  keep(precondition);
}

void Recorder::add_loop(const Buffer& condition, const std::function<void()>& body, int unroll) {
  constexpr int max_unroll = 64;
  require(condition.size() == sizeof(std::int32_t) && !storage_of(condition).is_slot() &&
              storage_of(condition).belongs_to(context_),
          "a loop's condition must be an allocated buffer of this context, of one std::int32_t");
  require(unroll >= 1 && unroll <= max_unroll, "unroll must be from 1 to ", max_unroll);
  const bool unrolls = unroll > 1 && rules_.unrolls;
  loops_.push_back({.body = {},
                    .script = {},
                    .guard = unrolls ? condition : Buffer(),
                    .short_trips = unroll > 1});
  try {
    const Override own_body(all_harmless_, false);
    body();
  } catch (...) {
    loops_.pop_back();
    throw;
  }
  const auto dag = std::make_shared<Dag>(std::move(loops_.back().body));
  const Script inner = std::move(loops_.back().script);
  loops_.pop_back();
  require(dag->is_written(condition), "a loop's body must write its condition, or it cannot end");

  const bool on_gpu = rules_.loops_in_graphs && std::ranges::all_of(dag->nodes(), &Node::on_gpu);
  const bool can_skip = std::ranges::all_of(dag->nodes(), [&](const Node& node) {
    return std::ranges::any_of(
        node.accesses, [&](const Access& access) { return access.buffer.overlaps(condition); });
  });
  const std::size_t trip = dag->nodes().size();
  for (std::size_t i = 0;
       unrolls && on_gpu && can_skip && i < trip * static_cast<std::size_t>(unroll - 1); ++i) {
    dag->add(dag->nodes()[i]);
  }
  place(make_node(Loop{condition, dag}, on_gpu));
  script().depend_as(inner);
  if (keeps_script()) {
    script().add([=](Program& program) {
      program.repeat_while(condition, [&] { inner.play(program); }, unroll);
    });
  }
}

void Recorder::add_revisable(Program& self, const Edition& edition, const Script::Step& record) {
  {
    const Override muted(in_revisable_, true);
    record(self);
  }
  script().depend_on(edition);
  if (keeps_script()) {
    script().add([edition, record, local = domain_local_](Program& program) {
      Recorder& recorder = recorder_of(program);
      const Override as_then(recorder.domain_local_, local);
      recorder.add_revisable(program, edition, record);
    });
  }
}

void Recorder::record_again(Program& self) {
  dag_ = {};
  const Override reopened(recording_, true);
  const Script outdated = std::exchange(script_, {});
  try {
    outdated.play(self);
  } catch (...) {
    script_ = outdated; // so that the next run tries again
    throw;
  }
}

void Recorder::include(const Recorder& other) {
  require(&communicator_of(other.context_) == &communicator_of(context_),
          "the program is of another context");
  for (const Node& node : other.dag_.nodes()) {
    place(node);
  }
  script().add(other.script_);
  for (const Precondition& precondition : other.preconditions_) {
    keep(precondition);
  }
}

void Recorder::meet_preconditions() const {
  for (const Precondition& precondition : preconditions_) {
    (*precondition)();
  }
}

void Recorder::close(const SlotValues& values) {
  require(loops_.empty(), "a program cannot run while one of its loops is being recorded");
  dag_.validate(values);
  recording_ = false;
}

} // namespace halograph::detail
