#pragma once

#include <weft/mpi/stages.hpp>
#include <weft/run/program.hpp>

// A program of the language as the driver takes it: a script, and a program for each stage.
namespace weft::mpi {

/// What is done first, so that views and the adjoints that are plain maps show whose rows they
/// read.
inline constexpr passes::Pass preparation[] = {
    {"collect_writes", passes::collect_writes, passes::has_adjoint_writes},
    {"inline_cheap_maps", passes::inline_cheap_maps, passes::always},
};

/// What the driver has to know of a program's stages.
struct Script {
  static constexpr int most_stages = 64;
  static constexpr int most_outputs = 1024;

  struct Output {
    Type type;
    int rank;
    int word;
    bool sent;
    Op collective;
  };
  struct Loop {
    int word;   ///< Of its index. The count follows.
    int going;  ///< The word that must stay true, or 0.
    int first_stage;
  };
  struct Stage {
    int first_output, outputs;
    int first_loop, loops;
    bool last;
  };

  Verdict verdict;
  int words;
  int final_stage;
  Stage stages[most_stages];
  Loop loops[most_stages];
  Output outputs[most_outputs];
};

consteval Script write_script(Graph g, int argument_words) {
  const Stages all(g, argument_words);
  Script script{all.verdict, all.words, 0, {}, {}, {}};
  int outputs = 0;
  int loops = 0;
  for (int k = 0; k < all.stages.size(); ++k) {
    const Stages::Stage& stage = all.stages[k];
    if (all.stages.size() > Script::most_stages ||
        outputs + stage.outputs.size() > Script::most_outputs) {
      script.verdict.refuse(Obstacle::TooManyStages, {});
      break;
    }
    script.stages[k] = {outputs, stage.outputs.size(), loops, stage.loops.size(), stage.last};
    if (stage.scope == root) script.final_stage = k;
    for (const Stages::Output& output : stage.outputs) {
      const Id id = output.node;
      const int rank = output.sent ? std::max(all.message_shape(id).size(), 1) : g.rank(id);
      script.outputs[outputs++] = {g.type(id), rank, output.word, output.sent,
                                   output.sent ? static_cast<Op>(g[id].imm) : stacks};
    }
    for (const Id loop : stage.loops)
      script.loops[loops++] = {all.word(loop), g.arity(loop) > 1 ? all.word(g.arg(loop, 1)) : 0,
                               all.first_stage(loop)};
  }
  return script;
}

/// Which results are distributed, if the program can be.
template <int Results>
struct Survey {
  Verdict verdict;
  bool distributed[Results + 1];
};

template <int Results>
consteval Survey<Results> survey(Graph g) {
  const Distribution spread(g);
  Survey<Results> found{spread.verdict, {}};
  for (int k = 0; k < Results; ++k)
    found.distributed[k] = static_cast<bool>(spread.cut(g.arg(root, k)));
  return found;
}

consteval Frozen<> localised(Graph g, Word unequal_blocks) {
  Frozen<> result{};
  Builder builder;
  Localise(g, builder, unequal_blocks).run();
  freeze(builder, result);
  return result;
}

template <class Whole>
inline constexpr auto prepared =
    passes::after_passes<Whole::template after<passes::defining_passes>, preparation,
                         std::size(preparation)>();

template <class Whole>
inline constexpr auto survey_of =
    survey<prepared<Whole>.graph().arity(root)>(prepared<Whole>.graph());

// The failure for unequal blocks comes after the program's own.
template <class Whole>
inline constexpr auto rank_graph = [] {
  constexpr Frozen<> big = localised(prepared<Whole>.graph(), std::size(Whole::failures.all));
  static_assert(big.mistake == Mistake::None,
                "weft: the program is too large to distribute; split it into several functions");
  return shrink<big.size, big.operand_count>(big);
}();

template <class Whole, int ArgumentWords>
inline constexpr Script script_of = write_script(rank_graph<Whole>.graph(), ArgumentWords);

/// Stage `K` of the program `Whole`, as the source of another.
template <class Whole, int ArgumentWords, bool OnDevice, int K>
struct StageSource {
  using Recorder = Builder;

  static constexpr Ids record(Builder& b) {
    for (const Failure& failure : Whole::failures.all) b.failures.push(failure);
    b.failures.push({Fault::UnequalBlocks, {}, nullptr});
    const Graph g = rank_graph<Whole>.graph();
    const Stages all(g, ArgumentWords);
    return StageRecorder(g, b, all, K, OnDevice ? run::on_device : 0).record();
  }
};

}  // namespace weft::mpi
