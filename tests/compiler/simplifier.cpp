// The builder simplifies scalars as they are recorded, before any graph exists to compare with. So
// this evaluates each random operation beside it.
#include "compiler/harness.hpp"
#include "support/support.hpp"

using namespace fuzz;
using ir::Word;

namespace {

struct Known {
  Id id;
  Type type;
  Word value;
};

Type any_type(Choices& random) {
  return random.one_in(3) ? Type::I64
                          : static_cast<Type>(1 + random.below(static_cast<int>(Type::F64)));
}

Word any_value(Choices& random, Type type) {
  if (random.one_in(5)) return random.among({ir::lowest(type), ir::highest(type)});
  if (ir::is_float(type) && random.one_in(2))
    return ir::convert(type, Type::F64,
                       ir::to_word(random.among({-0.0, 0.1, -2.5, 1e30, std::nan("")})));
  return ir::convert(
      type, Type::I64,
      random.among<Word>({0, 0, 1, 1, -1, 2, 3, 8, -7, 300, (1 << 24) + 1, (Word{1} << 53) + 1}));
}

Op any_operation(Choices& random, Type type) {
  using enum Op;
  if (type == Type::Bool) return random.among({And, Or, Xor, Not, Eq, Ne});
  if (random.one_in(2))
    return random.among({Add, Sub, Mul, Div, Min, Max, Neg, Abs, Eq, Ne, Lt, Le});
  if (ir::is_float(type)) return random.among({Add, Sub, Mul, Copysign, Trunc});
  return random.among(
      {Add, Sub, And, Or, Xor, Not, Rem, Shl, Shr, type == Type::I64 ? Within : Lt});
}

std::string check_simplifier(std::uint64_t seed) {
  Choices random(seed);
  ir::Builder b;
  std::vector<Word> frame;
  std::vector<Known> made;
  const auto operand = [&](Type type) -> Known {
    for (auto known = made.rbegin(); known != made.rend(); ++known)
      if (known->type == type && random.one_in(2)) return *known;
    const Word value = any_value(random, type);
    if (random.one_in(2)) return {b.constant(type, value), type, value};
    const bool size =
        type == Type::I64 && value >= 0 && value <= ir::largest_size && random.one_in(2);
    frame.push_back(value);
    return made.emplace_back(
        Known{b.make({Op::Input, type, std::ssize(frame) - 1, size ? ir::flag::size : 0}, {}), type,
              value});
  };
  for (int step = 0; step < 12; ++step) {
    Known x = operand(made.empty() || random.one_in(4) ? any_type(random) : made.back().type);
    Known y{}, z{};
    Op op = any_operation(random, x.type);
    Type type = ir::is_comparison(op) ? Type::Bool : x.type;
    if (random.one_in(4)) {
      op = Op::Cast;
      type = any_type(random);
    } else if (random.one_in(10)) {
      op = Op::Select;
      type = x.type;
      y = std::exchange(x, operand(Type::Bool));
      z = operand(type);
    } else if (ir::info(op).operands == 2) {
      y = operand(x.type);
    }
    // The bound of Within is a size, and the sign of a NaN means nothing.
    if (op == Op::Within && (y.value < 0 || y.value > ir::largest_size)) continue;
    if (op == Op::Copysign && std::isnan(ir::to_double(type, y.value))) continue;
    made.push_back({ir::scalar(b, op, type, x.id, y.id, z.id), type,
                    ir::evaluate(op, type, x.type, x.value, y.value, z.value)});
  }
  Ids all;
  for (const Known& known : made) all.push(known.id);
  b.set_args(ir::root, all);
  const ir::Compact graph(b);
  std::vector<weft::run::Result> results(made.size());
  weft::run::Interpreter<>(graph.graph(), nullptr, {frame.data(), results.data(), {}}).run();
  for (std::size_t k = 0; k < made.size(); ++k) {
    const auto is_nan = [&](Word w) {
      return ir::is_float(made[k].type) && std::isnan(ir::to_double(made[k].type, w));
    };
    const Word actual = results[k].shape[0];
    if (actual != made[k].value && !(is_nan(actual) && is_nan(made[k].value)))
      return "result " + std::to_string(k) + " is " + ir::format_scalar(made[k].type, actual) +
             ", not " + ir::format_scalar(made[k].type, made[k].value) + ", in\n" +
             ir::print(graph.graph());
  }
  return {};
}

}  // namespace

TEST_CASE("simplifying scalars changes no bit of their values") {
  std::string complaint;
  std::uint64_t seed = 0;
  while (seed < 100'000 && complaint.empty()) complaint = check_simplifier(seed++);
  CAPTURE(seed);
  INFO(complaint);
  CHECK(complaint.empty());
}
