#include "ad/sample.hpp"

namespace sample {
namespace {

using namespace weft;

double dot(const Doubles& a, const Doubles& b) {
  REQUIRE(a.size() == b.size());
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// The central difference of `f` along `direction`.
Doubles difference(const std::function<Doubles(const Doubles&)>& f, const Doubles& x,
                   const Doubles& direction) {
  constexpr double step = 1e-6;
  const auto moved = [&](double by) {
    return f(support::tabulated(std::ssize(x), [&](auto i) { return x[i] + by * direction[i]; }));
  };
  const Doubles ahead = moved(step);
  const Doubles behind = moved(-step);
  return support::tabulated(std::ssize(ahead),
                            [&](auto i) { return (ahead[i] - behind[i]) / (2 * step); });
}

Vector forward(const Function& f, const Vector& x, const Vector& dx) {
  return std::get<1>(jvp(f, x, dx));
}
Vector backward(const Function& f, const Vector& x, const Vector& dy) {
  return std::get<1>(vjp(f, x, dy));
}

void require_sound(const ir::Builder& b, const ir::Compact& graph, const char* stage) {
  const ir::Violation violation = ir::verify(graph.graph());
  if (violation.rule)
    FAIL("after " << stage << ", %" << violation.node << ' ' << violation.rule << '\n'
                  << ir::print(graph.graph()));
  REQUIRE(b.mistake == ir::Mistake::None);
}

}  // namespace

Compiled::Compiled(const Program& program) {
  detail::Tape tape;
  const auto argument = [&](int k) {
    return detail::from_ids<Vector>(
        tape, detail::declare_arrays(tape, {ir::Type::F64}, sizeof(double), true, {-1},
                                     k * run::array_words(1)));
  };
  tape.set_args(
      ir::root,
      {program(argument(0), argument(1), argument(2)).handles[0].on(tape, ir::Type::F64, 1)});
  failures_ = tape.failures;
  plan_ = ir::Compact(tape);
  require_sound(tape, plan_, "tracing");
  for (int k = 0; k < passes::pass_count; ++k) {
    const passes::Pass& pass = passes::pipeline[k];
    if (k == passes::defining_passes) defined_ = plan_;
    for (bool again = true; again && pass.applies(plan_.graph()); again = pass.repeats) {
      ir::Builder b;
      pass.run(plan_.graph(), b);
      plan_ = ir::Compact(b);
      require_sound(b, plan_, pass.name);
    }
  }
}

Doubles Compiled::interpret(const ir::Compact& graph,
                            const std::array<const Doubles*, 3>& arguments) const {
  std::vector<ir::Word> frame;
  for (const Doubles* xs : arguments)
    frame.insert(frame.end(), {reinterpret_cast<ir::Word>(xs->data()), std::ssize(*xs), 1});
  run::Result result;
  run::Interpreter<>(graph.graph(), failures_.begin(), {frame.data(), &result, Site::here()}).run();
  const auto* const data = reinterpret_cast<const double*>(result.buffer.data());
  return {data, data + result.shape[0]};
}

Doubles Compiled::operator()(const Doubles& x, const Doubles& u, const Doubles& v) const {
  const Doubles result = interpret(plan_, {&x, &u, &v});
  CHECK(support::close_to(result, interpret(defined_, {&x, &u, &v}), 1e-12));
  return result;
}

Compiled pullback_of(const Function& f) {
  return Compiled([&](auto x, auto dy, auto) { return backward(f, x, dy); });
}

Doubles point(int n) {
  Doubles x = support::tabulated(
      n, [&](auto i) { return 0.2 + 0.7 * std::sqrt(static_cast<double>(i + 1) / (n + 0.37)); });
  std::mt19937_64 engine(7);
  for (int i = n - 1; i > 0; --i) std::swap(x[i], x[engine() % (i + 1)]);
  return x;
}

void check_function(const Function& f, const Doubles& x) {
  const Compiled plain([&](auto at, auto, auto) { return f(at); });
  const Doubles y = plain(x);
  const Doubles dx = support::random_reals<double>(std::ssize(x), -1, 1, 2);
  const Doubles dy = support::random_reals<double>(std::ssize(y), -1, 1, 3);

  const Doubles tangent = Compiled([&](auto at, auto u, auto) { return forward(f, at, u); })(x, dx);
  CHECK(support::close_to(tangent, difference([&](auto& at) { return plain(at); }, x, dx), 1e-7));

  const Doubles both = Compiled([&](auto at, auto v, auto) -> Vector {
    const auto [value, adjoint] = vjp(f, at, v);
    return concat(value, adjoint);
  })(x, dy);
  CHECK(support::close_to(Doubles(both.begin(), both.begin() + std::ssize(y)), y, 1e-12));
  CHECK(dot({both.begin() + std::ssize(y), both.end()}, dx) ==
        Approx(dot(dy, tangent)).margin(1e-12).epsilon(1e-12));

  // Each of these is the Hessian of <dy, f(x)> times dx.
  const Compiled gradient = pullback_of(f);
  const Doubles curvature = difference([&](auto& at) { return gradient(at, dy); }, x, dx);
  const auto second = [&](const Program& program) { return Compiled(program)(x, dx, dy); };
  const Doubles exact = second([&](auto at, auto u, auto v) {
    return forward([&](auto p) { return backward(f, p, v); }, at, u);
  });
  CHECK(support::close_to(exact, curvature, 1e-6));
  CHECK(support::close_to(second([&](auto at, auto u, auto v) {
                            return backward([&](auto p) { return backward(f, p, v); }, at, u);
                          }),
                          exact, 1e-11));
  CHECK(support::close_to(second([&](auto at, auto u, auto v) {
                            return backward([&](auto p) { return forward(f, p, u); }, at, v);
                          }),
                          exact, 1e-11));
  const Doubles twice = second([&](auto at, auto u, auto) {
    return forward([&](auto p) { return forward(f, p, u); }, at, u);
  });
  CHECK(dot(twice, dy) == Approx(dot(exact, dx)).margin(1e-11).epsilon(1e-11));
}

}  // namespace sample
