// Common mistakes, one for each macro. The comment beside a macro is text that the compiler's first
// error must hold.

#ifdef CAPTURE_IN_FN  // cannot capture; pass the value as an argument
auto run(const Floats& xs, float gain) {
  return weft::fn([gain](auto ys) { return gain * ys; })(xs);
}
#endif

#ifdef CAPTURE_BY_REFERENCE_IN_FN  // cannot capture; pass the value as an argument
void run(Floats& out, const Floats& xs) {
  weft::fn([&](auto ys) { return ys + xs; }).into(out)(xs);
}
#endif

#ifdef GLOBAL_IN_FN  // make it constexpr, or pass it as an argument
float gain = 2;
constexpr auto f = weft::fn([](auto xs) { return gain * xs; });
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef IF_ON_VALUE  // use weft::select, weft::cond or weft::loop_while
constexpr auto f = weft::fn([](auto xs) {
  return weft::map(
      [](auto x) {
        if (x < 0) return -x;
        return x;
      },
      xs);
});
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef CONDITIONAL_ON_VALUE  // use weft::select, weft::cond or weft::loop_while
auto run(const Floats& xs) {
  return weft::eval(weft::map([](auto x) { return x < 0 ? -x : x; }, xs));
}
#endif

#ifdef CONDITIONAL_IN_CAPTURING_LAMBDA  // use weft::select
auto run(const Floats& xs, float least) {
  return weft::eval(weft::map([least](auto x) { return x < least ? least : 0.f; }, xs));
}
#endif

#ifdef IF_ON_EXPRESSION  // or weft::eval it first
bool run(const Floats& xs) {
  if (weft::sum(xs) > 0) return true;
  return false;
}
#endif

#ifdef ASSIGNMENT_TO_CAPTURED_VALUE  // return the new value, or use reduce or loop
constexpr auto f = weft::fn([](auto xs) {
  auto total = xs[0];
  return weft::map([&](auto x) { return total += x; }, xs);
});
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef ASSIGNMENT_TO_CAPTURED_NUMBER  // return the new value, or use reduce or loop
auto run(const Floats& xs) {
  float total = 0;
  return weft::eval(weft::map([&](auto x) { return total += x; }, xs));
}
#endif

#ifdef ASSIGNMENT_TO_ELEMENT  // use weft::update
constexpr auto f = weft::fn([](auto xs) {
  xs[0] = 1;
  return xs;
});
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef ADDITION_TO_ELEMENT  // use weft::update
constexpr auto f = weft::fn([](auto xs) {
  xs[0] += 1;
  return xs;
});
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef MATRIX_PLUS_VECTOR  // no implicit broadcast; use weft::map or weft::replicate
constexpr auto f = weft::fn([](auto a, auto xs) { return a + xs; });
auto run(const Matrix& a, const Floats& xs) { return f(a, xs); }
#endif

#ifdef TOO_MANY_INDICES  // more indices than the array has axes
constexpr auto f = weft::fn([](auto xs) { return xs(0, 1); });
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef TRANSPOSED_VECTOR  // transpose needs an array with at least two axes
constexpr auto f = weft::fn([](auto xs) { return weft::transpose(xs); });
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef DESTINATION_OF_ANOTHER_RANK  // must have the rank and the fields of the result
void run(Floats& out, const Matrix& a) { weft::assign(out, a * 2); }
#endif

#ifdef GRADIENT_OF_ARRAY  // use weft::jacobian or weft::vjp
constexpr auto f = weft::grad(weft::fn([](auto xs) { return xs * xs; }));
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef TOO_FEW_ARGUMENTS  // give it one parameter for each
constexpr auto f = weft::fn([](auto xs, auto ys) { return xs + ys; });
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef TOO_FEW_PARAMETERS  // give it one parameter for each
auto run(const Floats& xs) {
  return weft::eval(weft::map([](auto x) { return x; }, xs, xs));
}
#endif

#ifdef OPERATOR_OF_ONE_PARAMETER  // give it one parameter for each
constexpr auto f = weft::fn([](auto xs) { return weft::reduce([](auto x) { return x; }, 0, xs); });
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef PLAIN_PARAMETER  // declared `auto`
auto run(const Floats& xs) {
  return weft::eval(weft::map([](float x) { return x; }, xs));
}
#endif

#ifdef NO_RESULT  // return its result
constexpr auto f = weft::fn([](auto xs) { return weft::map([](auto) {}, xs); });
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef FLOATS_INTO_INTEGERS  // needs weft::cast
void run(std::vector<int>& out, const Floats& xs) { weft::assign(out, weft::view(xs) / 2); }
#endif

#ifdef FLOAT_AS_INDEX  // an index must be an integer; use weft::cast
constexpr auto f = weft::fn([](auto xs) { return xs[xs[0]]; });
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef REMAINDER_OF_FLOATS  // use weft::fmod
constexpr auto f = weft::fn([](auto xs) { return xs % 2; });
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef STRUCT_NOT_ADAPTED  // adapt structs with BOOST_HANA_ADAPT_STRUCT
struct Point {
  float x, y;
};
constexpr auto f = weft::fn([](auto points) { return weft::length(points); });
auto run(const std::vector<Point>& points) { return f(points); }
#endif

#ifdef VECTOR_OF_VECTORS  // pass a number, an Array, a View, a contiguous range
auto run(const std::vector<Floats>& rows) {
  return weft::eval(weft::map([](auto row) { return weft::sum(row); }, rows));
}
#endif

#ifdef EXPRESSION_AS_NUMBER  // weft::eval it first
float run(const Floats& xs) { return weft::sum(xs); }
#endif

#ifdef SIZE_CONFLICT  // give the arrays one size
constexpr auto f = weft::fn([](auto xs, auto ys) { return xs * ys; });
auto run(const std::array<float, 3>& xs, const std::array<float, 4>& ys) { return f(xs, ys); }
#endif

#ifdef SIZE_CONFLICT_ON_REFERENCE  // give the arrays one size
auto run(const std::array<float, 3>& xs, const std::array<float, 4>& ys) {
  return weft::eval(weft::reference, weft::dot(xs, ys));
}
#endif

#ifdef DEVICE_ELEMENT_ON_HOST  // weft::to_host
float run(weft::DeviceView<float> xs) { return xs[0]; }
#endif

#ifdef DEVICE_VIEW_ON_CPU  // weft::to_host
auto run(weft::DeviceView<float> xs) { return weft::eval(weft::par, weft::sum(xs)); }
#endif

#ifdef VIEW_OF_TEMPORARY_CONTAINER  // name the container first
auto run() { return weft::view(Floats(3)); }
#endif

#ifdef VIEW_OF_TEMPORARY_ARRAY  // name the array first
auto run() { return weft::view(Matrix(3, 3)); }
#endif

#ifdef TEMPORARY_ARRAY_AS_VIEW  // name the array first
weft::View<const float, 2> run() { return Matrix(3, 3); }
#endif

#ifdef NO_DERIVATIVE  // wrap it in custom_vjp or stop_gradient
constexpr auto f = weft::grad(weft::fn([](auto x) { return x * weft::lgamma(x); }));
double run(double x) { return f(x); }
#endif

#ifdef UPDATE_OF_LIVE_ARRAY  // remove in_place or the later use
constexpr auto f = weft::fn([](auto xs) {
  auto before = weft::scan(weft::plus, 0, xs);
  return std::tuple{weft::update(weft::in_place(before), 0, 0), before};
});
auto run(const Floats& xs) { return f(xs); }
#endif

#ifdef EXPRESSION_TOO_LARGE  // move it into a weft::fn, which shares it
auto run(const Matrix& a) {
  const auto b = a * a * a * a * a * a;
  const auto c = b * b * b * b * b * b;
  const auto d = c * c * c * c * c * c;
  return weft::eval(d * d * d * d * d * d);
}
#endif

#ifdef PROGRAM_TOO_LARGE  // split it into several functions
constexpr auto f = weft::fn([](auto x) {
  for (int k = 0; k < 100'000; ++k) x = x * x + 1;
  return x;
});
float run(float x) { return f(x); }
#endif
