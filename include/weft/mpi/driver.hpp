#pragma once

#include <map>
#include <memory>
#include <weft/mpi/distributed.hpp>
#include <weft/mpi/program.hpp>

// Running a tree that holds distributed arrays.
namespace weft::mpi {

/// Calls `f` with the communicator of each distributed array in a tree.
template <class Node, class F>
void for_each_communicator(const Node& node, const F& f) {
  if constexpr (!(Node::traits & detail::holds::distributed))
    return;
  else if constexpr (requires { node.communicator; })
    f(node.communicator);
  else if constexpr (requires { node.operands; })
    boost::hana::unpack(node.operands,
                        [&](const auto&... x) { (for_each_communicator(x, f), ...); });
  else
    for_each_communicator(node.body, f);
}

template <class Tree>
MPI_Comm communicator_of(const Tree& whole) {
  MPI_Comm found = MPI_COMM_NULL;
  for_each_communicator(whole, [&](MPI_Comm other) {
    if (found != MPI_COMM_NULL && found != other)
      throw Error("the distributed arrays of one call must have one communicator");
    found = other;
  });
  return found;
}

inline namespace WEFT_BUILT_FOR {

/// Runs a tree's stages on one rank's target, with the collectives between them.
template <class Tree, class Target>
class Driver {
  using Whole = detail::ProgramOf<Tree>;
  static constexpr const Script& script = script_of<Whole, Tree::words>;
  static constexpr bool on_device = (Tree::traits & detail::holds::device_data) != 0;

  template <int K>
  using StageProgram = run::Program<StageSource<Whole, Tree::words, on_device, K>>;

 public:
  using FinalStage = StageProgram<script.final_stage>;

  Driver(Team& team, const Target& target, const Tree& whole, Site site)
      : team_(team), target_(target), site_(site) {
    whole.pack(frame_);
  }

  /// Runs all but the final stage, and gives the frame for that.
  const Word* prepare() {
    run_from<0>();
    return frame_;
  }

 private:
  // A collective's operand, and where its result goes.
  struct Message {
    void* cells;
    int count;
    int cell_bytes;
    void* stacked;  // Or else they are combined in place.
    MPI_User_function* combine;
    bool commutes;
  };

  template <int K>
  void run_from() {
    constexpr Script::Stage stage = script.stages[K];
    constexpr const auto& plan = StageProgram<K>::template after<passes::pass_count>;
    run::report<plan.mistake, plan.mistake_site.line>();
    if constexpr (K != script.final_stage) {
      run_stage<K, stage.first_output>(std::make_integer_sequence<int, stage.outputs>{});
      run_loops<stage.first_loop>(std::make_integer_sequence<int, stage.loops>{});
      if constexpr (!stage.last) run_from<K + 1>();
    }
  }

  template <int First, int... J>
  void run_loops(std::integer_sequence<int, J...> /*each*/) {
    (run_loop<script.loops[First + J]>(), ...);
  }
  template <Script::Loop loop>
  void run_loop() {
    Word& i = frame_[loop.word];
    for (i = 0; i < frame_[loop.word + 1] && (loop.going == 0 || frame_[loop.going]); ++i)
      run_from<loop.first_stage>();
  }

  template <int K, int First, int... J>
  void run_stage(std::integer_sequence<int, J...> /*outputs*/) {
    typename detail::HomeOf<Tree::traits>::template Kept<sizeof...(J)> kept;
    run::Result results[sizeof...(J) + 1];
    target_.template run<StageProgram<K>>({frame_, results, site_, kept.room(results)});
    [[maybe_unused]] run::Result* next = results;
    (take<script.outputs[First + J]>(next, kept), ...);
    exchange(K);
  }

  template <Script::Output output>
  void take(run::Result*& next, auto& kept) {
    using T = cpu::CppType<static_cast<int>(output.type)>;
    if constexpr (output.rank == 0)
      frame_[output.word] = next++->shape[0];
    else if constexpr (!output.sent)
      hold(output.word, kept.template take<T, output.rank>(next, target_));
    else
      post<output.collective, T, output.rank>(
          output.word, on_host(kept.template take<T, output.rank>(next, target_)));
  }

  template <class A>
  auto* hold(int word, A array) {
    const auto owner = std::make_shared<A>(std::move(array));
    Word* out = frame_ + word;
    detail::pack_array(out, owner->data(), owner->lmad());
    held_[word] = owner;
    return owner->data();
  }

  // Everything that can fail is done here, before the ranks meet.
  template <Op collective, class T, int Rank>
  void post(int word, Array<T, Rank> cells) {
    const int count = Team::message_count(cells.size());
    if constexpr (collective == stacks) {
      std::array<std::int64_t, Rank + 1> shape{team_.size()};
      std::copy_n(cells.lmad().extents.begin(), Rank, shape.begin() + 1);
      T* const all = hold(word, Array<T, Rank + 1>::uninitialised(shape));
      // Its own cells are held until the next time, under a key that is no value's word.
      const auto own = std::make_shared<Array<T, Rank>>(std::move(cells));
      held_[-word] = own;
      messages_.push_back({own->data(), count, sizeof(T), all, nullptr, false});
    } else {
      // Order decides between the two zeros.
      constexpr bool commutes = !std::is_floating_point_v<T> || collective < Op::Min;
      messages_.push_back({hold(word, std::move(cells)), count, sizeof(T), nullptr,
                           combine_cells<collective, T>, commutes});
    }
  }

  void exchange(int stage) {
    if (messages_.empty()) return;
    auto agenda = static_cast<std::uint64_t>(stage) + 1;
    for (const Message& message : messages_)
      agenda = (agenda * 0x9e3779b97f4a7c15 + static_cast<unsigned>(message.count)) * 16 +
               static_cast<unsigned>(2 * message.cell_bytes);
    team_.meet(agenda);
    for (const Message& m : std::exchange(messages_, {})) {
      if (m.combine)
        team_.reduce(m.cells, m.count, m.cell_bytes, m.combine, m.commutes);
      else
        team_.stack(m.cells, m.count, m.cell_bytes, m.stacked);
    }
  }

  Team& team_;
  const Target& target_;
  Site site_;
  Word frame_[script.words + 1]{};
  std::map<int, std::shared_ptr<void>> held_;  // The arrays that the frame points to, by word.
  std::vector<Message> messages_;
};

/// Makes a Distributed of each array in `result` that is one. Its first leaf is the program's
/// result `First`.
template <const auto& survey, int First, class Form, class Result>
auto with_blocks(MPI_Comm communicator, Result result) {
  if constexpr (detail::is_tuple<Form>) {
    return
        [&]<class... F, std::size_t... K>(detail::As<std::tuple<F...>>, std::index_sequence<K...>) {
          constexpr auto first = [](std::size_t field) {
            return (First + ... + (K < field ? detail::leaf_count<F> : 0));
          };
          return std::tuple<decltype(with_blocks<survey, first(K), F>(
              communicator, std::move(std::get<K>(result))))...>{
              with_blocks<survey, first(K), F>(communicator, std::move(std::get<K>(result)))...};
        }(detail::As<Form>{}, std::make_index_sequence<std::tuple_size_v<Form>>{});
  } else {
    constexpr auto count = std::count(survey.distributed + First,
                                      survey.distributed + First + detail::leaf_count<Form>, true);
    static_assert(count == 0 || count == detail::leaf_count<Form>,
                  "weft: only some fields of these structs are distributed; return a tuple");
    if constexpr (count > 0)
      return distributed(communicator, std::move(result));
    else
      return result;
  }
}

}  // namespace WEFT_BUILT_FOR
}  // namespace weft::mpi

namespace weft::detail {
inline namespace WEFT_BUILT_FOR {

template <class Tree>
struct AcrossRanks {
  using Form = Strong<typename Tree::Form>;
  using Whole = ProgramOf<Tree>;

  static constexpr bool can_distribute() {
    if constexpr (can_run<Tree>()) {
      constexpr mpi::Verdict found = mpi::survey_of<Whole>.verdict;
      if constexpr (mpi::passes_on<found.obstacle, found.site.line>()) {
        constexpr mpi::Verdict cut = mpi::script_of<Whole, Tree::words>.verdict;
        return mpi::passes_on<cut.obstacle, cut.site.line>();
      }
    }
    return false;
  }

  template <class Target>
  static auto evaluate(const Target& named, const Tree& whole, Site site) {
    if constexpr (can_distribute()) {
      const MPI_Comm communicator = mpi::communicator_of(whole);
      mpi::Team team(communicator);
      auto local = team.together([&] {
        const Target& target = HomeOf<Tree::traits>::reaching(named, whole);
        mpi::Driver driver(team, target, whole, site);
        typename HomeOf<Tree::traits>::template Kept<leaf_count<Form>> kept;
        run::Result results[leaf_count<Form> + 1];
        target.template run<typename decltype(driver)::FinalStage>(
            {driver.prepare(), results, site, kept.room(results)});
        run::Result* next = results;
        return take_result<Form>(next, kept, target);
      });
      return mpi::with_blocks<mpi::survey_of<Whole>, 0, Form>(communicator, std::move(local));
    } else {
      return Refused<Form>{};
    }
  }

  template <class Target, class Destination>
  static void evaluate_into(const Target& target, const Destination& dest, const Tree& whole,
                            Site site) {
    if constexpr (can_distribute()) {
      mpi::Team team(mpi::communicator_of(whole));
      team.together([&] {
        mpi::Driver driver(team, target, whole, site);
        run_into<typename decltype(driver)::FinalStage>(target, dest, driver.prepare(), site);
        return true;
      });
    }
  }
};

}  // namespace WEFT_BUILT_FOR
}  // namespace weft::detail
