#pragma once

#include <utility>
#include <weft/gpu/runtime/mirror.hpp>
#include <weft/run/raise.hpp>

namespace weft::gpu {

/// Thrown inside a call when a kernel's heap was too small.
struct HeapExhausted {
  Word bytes;
};

/// The scalars and buffers of one call.
///
/// A kernel leaves its totals, and its failure if it has one, in the status record. Later kernels
/// read them there, so the host waits only when it needs a value itself.
class State {
 public:
  State(Queue on, const Facts& plan_facts, const ir::Failure* failures, Site site)
      : queue(std::move(on)),
        facts(plan_facts),
        g(plan_facts.g),
        mirrors(g.size),
        failures_(failures),
        site_(site),
        scalars_(g.size) {}

  Queue queue;
  const Facts& facts;
  const Graph& g;
  std::vector<Mirror> mirrors;
  ir::Ids overwrites;  ///< The buffers that are written straight over an argument.
  Word least_heap = 0;
  bool guessed = false;

  Word value(Id id) {
    Scalar& scalar = scalars_[id];
    if (!scalar.on_host && g.op(id) == Op::Total)
      fetch();
    else if (!scalar.on_host)
      set(id, arithmetic(id));
    return scalar.value;
  }
  void set(Id id, Word value) { scalars_[id] = {value, true, false}; }

  /// Runs a scalar operation, or puts it off if that would mean waiting for a total.
  void evaluate(Id id) {
    if (facts[id].resident)
      scalars_[id] = {};
    else
      set(id, arithmetic(id));
  }

  /// What a kernel is passed for a scalar.
  Word argument(Id id) {
    if (g.op(id) != Op::Total) return value(id);
    Scalar& total = scalars_[id];
    if (!std::exchange(total.on_device, true))
      queue.upload(status() + static_cast<Address>(facts[id].slot) * sizeof(Word), &total.value,
                   sizeof(Word));
    return 0;
  }

  Address status() {
    if (!status_.address()) {
      status_ = queue.allocate(facts.status_words * Word{sizeof(Word)});
      if (facts.can_fail) queue.fill(status_.address(), 0, sizeof(Word));
    }
    return status_.address();
  }

  /// In a rehearsal, stands in for a value that only running would give.
  Word guess(Type type, Word integer = 1) {
    guessed = true;
    return ir::is_integer(type) ? integer : type == Type::Bool ? 1 : 0;
  }

  /// Notes a launch that may fail, and gives its number.
  Word next_launch(bool fallible) {
    if (fallible) queue.spoil_recording();
    may_have_failed_ |= fallible;
    return ++launches_;
  }

  void expect_total(Id id) {
    scalars_[id] = {0, false, true};
    awaited_.push_new(id);
  }

  /// Raises the error of a kernel that has failed, waiting for any that might.
  void settle() {
    if (may_have_failed_) fetch();
  }

  /// A buffer whose elements the host is about to use.
  Mirror& for_host(Id buffer) {
    if (mirrors[buffer].lacks(Mirror::host)) settle();
    return mirrors[buffer];
  }

  [[noreturn]] void raise(Id check) {
    settle();
    std::vector<Word> shown;
    for (const Id id : shown_by(g, check)) shown.push_back(value(id));
    run::raise(failures_[g[check].imm], site_, shown.data(), static_cast<int>(shown.size()));
  }

 private:
  struct Scalar {
    Word value = 0;
    bool on_host = false;
    bool on_device = false;
  };

  Word arithmetic(Id id) {
    Word x[3] = {};
    for (int k = 0; k < g.arity(id); ++k) x[k] = value(g.arg(id, k));
    return ir::evaluate(g.op(id), g.type(id), g.type(g.arg(id)), x[0], x[1], x[2]);
  }

  void fetch() {
    std::vector<Word> record(facts.status_words);
    queue.peek(record.data(), status(), std::ssize(record) * Word{sizeof(Word)});
    if (std::exchange(may_have_failed_, false) && record[status::failed_launch] != 0) {
      const auto failed = static_cast<Id>(record[status::failed_node]);
      if (g.op(failed) == Op::Alloc) throw HeapExhausted{record[status::shown]};
      run::raise(failures_[g[failed].imm], site_, &record[status::shown],
                 shown_by(g, failed).size());
    }
    Word bytes = 0;
    for (const Id id : std::exchange(awaited_, {}))
      if (!scalars_[id].on_host) {
        scalars_[id] = {record[facts[id].slot], true, true};
        bytes += ir::size_of(g.type(id));
        // A scan's total is most often the count of a filter.
        if (queue.rehearsing)
          scalars_[id].value =
              guess(g.type(id), facts[g.arg(id)].scanned ? value(g.arg(g.source(id))) : 1);
      }
    queue.count_transfer(false, bytes);
  }

  const ir::Failure* failures_;
  Site site_;
  std::vector<Scalar> scalars_;
  ir::Ids awaited_;
  DeviceBuffer status_;
  Word launches_ = 0;
  bool may_have_failed_ = false;
};

}  // namespace weft::gpu
