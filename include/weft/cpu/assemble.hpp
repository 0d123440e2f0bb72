#pragma once

#include <weft/cpu/machine.hpp>
#include <weft/ir/frozen.hpp>

// From a lowered graph to a list of instructions on numbered variables. Numbers are reused as
// values die, which changes no code but keeps the C++ compiler's work linear.
namespace weft::cpu {

/// Variables are numbered within banks: one for each type of scalar, then one for each of pack.
inline constexpr int bank_count = 24;
constexpr int bank_of(const Node& n) {
  return static_cast<int>(n.type) + (n.flags & flag::vector ? 12 : 0);
}

/// All that decides which C++ function an instruction is. Bank 0 marks an absent operand.
struct Form {
  Op op;
  Code code;
  int detail;    ///< Only where it must be a template argument.
  int banks[5];  ///< Of the result, then the operands.
};

/// The position of an instruction that neither holds others nor names another function.
inline constexpr int plain = -1;

struct Instruction {
  Form form;
  int numbers[5];
  int position;
  Word imm;
};

/// What a function needs room for.
struct Storage {
  int banks[bank_count];  ///< How many variables each has.
  int slots;
  int scratch;
};

template <int Size>
struct Listing : Storage {
  Instruction code[Size];
  int ends[Size];  ///< Of each instruction, with all that it holds.
};

class Assembler {
 public:
  constexpr Assembler(const Graph& graph, Storage& out, Instruction* code, int* ends)
      : g_(graph),
        out_(out),
        code_(code),
        ends_(ends),
        last_use_(graph.size),
        numbers_(graph.size),
        next_dying_(graph.size),
        dying_(graph.size + 1) {}

  constexpr void run() {
    for (Id id = 1; id < g_.size; ++id) note_uses(id);
    for (Id id = 1; id < g_.size; ++id) {
      for (Id dead = dying_[id]; dead; dead = next_dying_[dead])
        free_[bank_of(g_.nodes[dead])].push(numbers_[dead]);
      encode(id);
    }
    ends_[0] = g_.size;
  }

 private:
  // A value that a loop uses lives to the loop's end.
  constexpr void note_uses(Id id) {
    const Node& n = g_.nodes[id];
    last_use_[id] = n.end - 1;
    for (int k = 0; k < n.count; ++k) {
      const Id input = g_.operands[n.first + k];
      Id last = n.end - 1;
      for (Id r = n.region; r > input; r = g_.nodes[r].region)
        if (g_.nodes[r].op == Op::Loop) last = g_.nodes[r].end - 1;
      if (last > last_use_[input]) last_use_[input] = last;
    }
  }

  constexpr void encode(Id id) {
    const Node& n = g_.nodes[id];
    Instruction i{{n.op, Code::Iota, 0, {}}, {}, plain, n.imm};
    if (n.op >= Op::Pure || n.op == Op::Index) {
      i.form.op = Op::Effect;
      i.form.code = static_cast<Code>(n.imm & 255);
      i.imm = n.imm >> 8;
      if (i.form.code < Code::Put || i.form.code == Code::Sort)
        i.form.detail = static_cast<int>(i.imm);
    }
    for (int k = 0; k < n.count; ++k) {
      const Id input = g_.operands[n.first + k];
      i.form.banks[k + 1] = bank_of(g_.nodes[input]);
      i.numbers[k + 1] = numbers_[input];
    }
    i.form.banks[0] = bank_of(n);
    if (n.type != Type::None) {
      const int bank = i.form.banks[0];
      i.numbers[0] = numbers_[id] = free_[bank].empty() ? out_.banks[bank]++ : free_[bank].pop();
      next_dying_[id] = dying_[last_use_[id] + 1];
      dying_[last_use_[id] + 1] = id;
    }
    if (is_region(n.op) || i.form.code >= Code::Call) i.position = id;
    code_[id] = i;
    ends_[id] = n.end;
  }

  const Graph g_;
  Storage& out_;
  Instruction* code_;
  int* ends_;
  Ids last_use_;
  List<int> numbers_;
  Ids next_dying_;
  Ids dying_;  // At each instruction, a chain of the values that it no longer needs.
  List<List<int>> free_ = List<List<int>>(bank_count);
};

}  // namespace weft::cpu
