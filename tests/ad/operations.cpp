#include "ad/sample.hpp"

namespace {

using namespace weft;
using sample::check;
using sample::Vector;

// Indices below 5 with repeats, and some out of range if `shift` is not 0.
auto bins(const Vector& xs, int shift) { return iota(length(xs)) * 7 % 11 % 5 + shift; }

TEST_CASE("maps and views") {
  check("captures", [](auto x) {
    return map([&](auto a, auto i) { return a * x[0] * x[i / 2] + sum(x); }, x, iota(12));
  });
  check("min and max", [](auto x) { return min(x * x, reverse(x)) * max(x, 0.6); });
  check("slices",
        [](auto x) { return slice(x, 1, 9, 2) * slice(x, 11, 7, -1) * rotate(1, slice(x, 0, 4)); });
  check("concat", [](auto x) { return concat(x * x, sin(x)) * concat(reverse(x), x); });
  check("transpose", [](auto x) { return transpose(reshape(x, 3, 4)) * reshape(exp(x), 4, 3); });
  check("replicate", [](auto x) { return sin(replicate(3, x * x)); });
  check("array", [](auto x) {
    return array(x * x, x, sin(x)) * array(x[0], x[1] * x[2], 2.0)[length(x) / 12];
  });
  check("gather", [](auto x) { return gather(x * x, bins(x, 0)) * x; });
  check("require", [](auto x) {
    return require(x[0] > 0, "positive", x[1] * x[2]) * require(x[1] > 0, "positive", x);
  });
  check("matmul", [](auto x) { return tanh(matmul(reshape(x, 3, 4), reshape(x * x, 4, 3))); });
  check("a shift before a product", [](auto x) {
    const auto shifted = map([&](auto row) { return row - slice(x, 0, 4); }, reshape(sin(x), 3, 4));
    return matmul(shifted, reshape(x, 4, 3));
  });
  check("softmax", [](auto x) {
    return map([](auto row) { return exp(row - maximum(row)) / sum(exp(row - maximum(row))); },
               reshape(x, 3, 4));
  });
  check("all pairs",
        [](auto x) { return map([&](auto a) { return sum(rsqrt(1 + (x - a) * (x - a))); }, x); });
}

TEST_CASE("reductions and scans") {
  check("sum", [](auto x) { return reduce(plus, x[0] * x[1], x * x); });
  check("product", [](auto x) { return reduce(multiplies, x[3], x + 0.5); });
  check("extremes", [](auto x) {
    return minimum(x * x) * maximum(sin(x)) + reduce(max, x[0] + 5, x) * reduce(min, x[1] + 5, x);
  });
  check("axes", [](auto x) {
    const auto m = reshape(x, 3, 4);
    return sum(m * m, axis<0>) * maximum(m, axis<0>) * product(m, axis<0>) +
           sum(minimum(m, axis<1>));
  });
  check("rows", [](auto x) {
    const auto m = reshape(x, 4, 3);
    return reduce(plus, 0.0, m * m) * reduce(multiplies, m[0], m) * scan(max, 0.0, m)[2];
  });
  check("empty", [](auto x) {
    return reduce(multiplies, x[0] * x[1], slice(x, 0, 0)) +
           reduce(max, x[2] * x[2], slice(x, 0, 0));
  });
  check("prefix sums",
        [](auto x) { return scan(plus, x[0], x * x) * exclusive_scan(plus, x[1], x); });
  check("other prefixes",
        [](auto x) { return scan(max, 0.0, x * x) * exclusive_scan(multiplies, x[1], x); });
  check("an operator that captures", [](auto x) {
    const auto op = [&](auto a, auto b) { return a + b + x[0] * a * b; };
    return scan(op, 0.0, x * 0.1) * reduce(op, x[1], x * 0.2);
  });
  const auto affine = [](auto f, auto g) {
    return std::tuple(get<0>(f) * get<0>(g), get<1>(f) * get<0>(g) + get<1>(g));
  };
  check("a linear recurrence",
        [&](auto x) { return get<1>(scan(affine, std::tuple(1.0, x[0]), zip(x, sin(x)))); });
  check("fields that mix", [](auto x) {
    const auto times = [](auto u, auto v) {
      const auto [a, b, i] = u;
      const auto [c, d, j] = v;
      return std::tuple(a * c - b * d, a * d + b * c, i + j);
    };
    const auto items = zip(x, reverse(x), iota(12));
    const auto [re, im, count] = exclusive_scan(times, std::tuple(x[0], 0.0, 0), items);
    return re * count + im * get<0>(reduce(times, std::tuple(1.0, x[1], 0), items));
  });
  check("argmin", [](auto x) { return x[argmin(x)] * x[argmax(x)]; });
}

TEST_CASE("indexed writes") {
  check("scatter", [](auto x) { return sin(scatter(slice(x, 0, 6), bins(x, -1), x * x)); });
  check("scatter rows", [](auto x) {
    return sin(scatter(reshape(x, 6, 2), array(1, 7, 1), reshape(slice(x * x, 0, 6), 3, 2)));
  });
  check("scatter_unique",
        [](auto x) { return scatter_unique(x * x, array(3, 20, 1), slice(x, 4, 7)) * x; });
  check("update", [](auto x) {
    return update_slice(update(x * x, 2, x[0] * x[1]), 5, slice(sin(x), 0, 3)) * x;
  });
  const auto histogram = [](auto op) {
    return [op](auto x) {
      return sin(reduce_by_index(slice(x, 0, 6) * 0.99, op, bins(x, -1), reverse(x)));
    };
  };
  check("plus", histogram(plus));
  check("max", histogram(max));
  check("multiplies", histogram(multiplies));
  check("multiplies, with zeros", [](auto x) {
    const auto factors = x * (iota(12) != 1);
    return reduce_by_index(slice(x, 0, 6), multiplies, bins(x, -1), factors);
  });
  check("any operator", histogram([](auto a, auto b) { return a + b + a * b; }));
  check("min of rows", [](auto x) {
    return sin(reduce_by_index(replicate(2, slice(x, 0, 3) * 0.95), min, array(0, 1, 0, 5),
                               reshape(x, 4, 3)));
  });
}

TEST_CASE("sizes that depend on the data") {
  check("filter", [](auto x) { return sin(filter([](auto a) { return a > 0.5; }, x * x)); });
  check("partition", [](auto x) {
    const auto [low, high] = partition([](auto row) { return row[0] < 0.7; }, reshape(x, 6, 2));
    return concat(low * low, high) * sum(filter([](auto a) { return a > 0.6; }, x));
  });
  check("sort", [](auto x) { return sort(x * x) * sort_by([](auto a) { return -a; }, x); });
  check("a long sort", [](auto x) { return sort(x) * x; }, 140);
  check("segments", [](auto x) {
    return map([](auto row) { return product(row) + sum(row * row); },
               segments(array(0, 3, 3, 8, 12), x));
  });
  check("flat_map", [](auto x) {
    return flat_map([&](auto i) { return scan(plus, x[i], slice(x, 0, i) * x[i]); }, iota(5));
  });
}

TEST_CASE("branches") {
  check("cond", [](auto x) {
    return map(
        [&](auto a) {
          return cond(
              a > 0.7, [&] { return a * x[0] * sum(x * x); }, [&] { return sin(a) * x[1]; });
        },
        x);
  });
  check("cond on arrays", [](auto x) {
    const auto pick = [&](auto test) {
      return cond(test, [&] { return x * x; }, [&] { return slice(x, 0, 3); });
    };
    return concat(pick(x[0] > 0), sin(pick(x[0] < 0)));
  });
  check("a stencil", [](auto x) {
    const auto m = reshape(x, 3, 4) * reshape(x, 3, 4);
    return tabulate(extent(m, 0), extent(m, 1), [&](auto i, auto j) {
      return m(i, j) *
             select(i > 0 && j < 3, m(i - 1, j + 1) * x[0], select(j > 1, sin(m(i, j - 2)), 1));
    });
  });
  check("a guarded read", [](auto x) {
    return tabulate(14, [&](auto i) { return select(i < 12, x[i] * x[i], x[0]); });
  });
}

TEST_CASE("loops") {
  check("scalars", [](auto x) {
    return loop(5, x[0], [&](auto i, auto s) { return sin(s * x[i]) + x[11]; });
  });
  check("no steps", [](auto x) { return loop(0, x * x, [&](auto, auto s) { return s * x; }); });
  check("arrays", [](auto x) {
    const auto [u, v] = loop(4, std::tuple(x, x * 0), [&](auto, auto s) {
      return std::tuple(sin(rotate(1, get<0>(s))) * x + get<1>(s), get<0>(s));
    });
    return u * v;
  });
  check("loop_while in a map", [](auto x) {
    return map(
        [&](auto a) {
          return loop_while(
              a, [](auto s) { return s < 5; }, [&](auto s) { return s * (1.5 + a) + x[0]; });
        },
        x);
  });
  check("state that is checked against another size", [](auto x) {
    return loop(3, slice(x, 0, length(x) / 2),
                [&](auto, auto s) { return slice(x, 6, 12) * sin(s); });
  });
  check("nested", [](auto x) {
    return loop(3, x, [&](auto i, auto s) {
      return loop(i + 1, s, [&](auto j, auto t) { return update(t, j, sin(t[j + 1] * s[j])); });
    });
  });
  check("updates in place", [](auto x) {
    return loop(10, x * x, [&](auto i, auto s) {
      return update(update(s, i + 1, sin(s[i] * s[i + 1])), i, s[i + 2] * x[i]);
    });
  });
  check("updates in a branch", [](auto x) {
    return loop(11, x, [&](auto i, auto s) {
      const auto t = update(s, 0, s[0] * s[i]);
      return cond(x[i] > 0.7, [&] { return update(t, i + 1, t[i] * t[i + 1]); }, [&] { return t; });
    });
  });
  check("updates in nested loops", [](auto x) {
    return loop(3, reshape(x, 4, 3), [&](auto i, auto table) {
      const auto filled = loop(3, table, [&](auto j, auto m) {
        const auto corner = update(m, std::tuple(0, 0), sin(m(0, 0) * m(i, j)));
        return update(corner, std::tuple(i + 1, j),
                      corner(i + 1, (j + 2) % 3) * corner(0, 0) + x[j]);
      });
      return update(filled, std::tuple(0, 1), filled(i + 1, 2) * filled(0, 1));
    });
  });
  check("updates of rows", [](auto x) {
    return loop(3, reshape(x, 4, 3),
                [](auto i, auto m) { return update(m, i + 1, m[i] * m[i + 1]); });
  });
  check("sums in place", [](auto x) {
    return loop(
        3, x, [&](auto i, auto s) { return reduce_by_index(s, plus, bins(x, 0), x * s[i] * 0.3); });
  });
  check("state that grows", [](auto x) {
    return loop(3, slice(x, 0, 2), [&](auto i, auto s) { return concat(s * x[i], sin(s)); });
  });
  check("strip_mine", [](auto x) {
    return loop(strip_mine<3>, 29, x, [&](auto i, auto s) { return sin(s + x[i % 12]); });
  });
}

TEST_CASE("derivatives inside programs") {
  check("in a map", [](auto x) {
    return map([&](auto a) { return grad([&](auto t) { return sin(t * a) * x[0]; })(a); }, x);
  });
  check("in a loop", [](auto x) {
    return loop(3, x, [&](auto, auto s) {
      return s - 0.1 * grad([&](auto p) { return sum(sin(p * x)) * p[0]; })(s);
    });
  });
  check(
      "jacobian",
      [](auto x) { return jacobian([](auto p) { return scan(multiplies, 1.0, p); })(x); }, 4);
  check("hessian", [](auto x) { return hessian([](auto p) { return product(sin(p)); })(x); }, 4);
  check(
      "several tangents",
      [](auto x) {
        const auto f = [](auto p) {
          return loop(2, p, [](auto, auto s) { return scan(multiplies, 1.0, s); });
        };
        const auto [y, first, second] = jvp(f, x, x * x, 1.0);
        return y * first + second;
      },
      4);
  check("custom_vjp", [](auto x) {
    const auto f =
        custom_vjp([&](auto p) { return sin(p) + x; }, [](auto p, auto dy) { return dy * cos(p); });
    return f(x * x) * f(x);
  });
}

}  // namespace
