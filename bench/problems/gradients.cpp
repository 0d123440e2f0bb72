#include "problems/gradients.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bench {
namespace {

Vec<double> wide(const Vec<float>& xs) { return {xs.begin(), xs.end()}; }

Vec<float> scaled(Vec<float> xs, double factor) {
  for (float& x : xs) x *= float(factor);
  return xs;
}

// Replaces `xs` by their softmax, and gives their log-sum-exp.
double softmax(Vec<double>& xs) {
  const double top = std::ranges::max(xs);
  double total = 0;
  for (double& x : xs) total += x = std::exp(x - top);
  for (double& x : xs) x /= total;
  return top + std::log(total);
}

std::vector<Vec<double>> zeros_like(const auto&... parameters) {
  return {Vec<double>(parameters.size())...};
}

}  // namespace

double gmm_constant(Index n, Index d, Index k, double m, double gamma) {
  using std::numbers::pi, std::numbers::sqrt2;
  const auto axes = double(d);
  const double freedom = axes + m + 1;
  double log_gamma = axes * (axes - 1) / 4 * std::log(pi);
  for (Index j = 0; j < d; ++j) log_gamma += std::lgamma((freedom - double(j)) / 2);
  return double(k) * (freedom * axes * std::log(gamma / sqrt2) - log_gamma) -
         double(n) * axes / 2 * std::log(2 * pi);
}

Lse::Lse(const Sizes& sizes) : x(wide(normal(sizes[0]))) {
  gradients = {x};
  value = softmax(gradients[0]);
}

Gmm::Gmm(const Sizes& sizes)
    : n(sizes[0]),
      d(sizes[1]),
      k(sizes[2]),
      alpha(wide(normal(k, 1))),
      mu(wide(open_unit(k * d))),
      q(wide(normal(k * d, 2))),
      lower(wide(normal(k * d * (d - 1) / 2, 3))),
      x(wide(normal(n * d, 4))) {
  gradients = zeros_like(alpha, mu, q, lower);
  Vec<double> diagonal = q;
  for (double& entry : diagonal) entry = std::exp(entry);
  // Calls f(row, column, entry, slope of the entry, gradient) for each entry of a factor.
  const auto for_each_entry = [&](Index c, auto f) {
    for (Index column = 0, at = c * d * (d - 1) / 2; column < d; ++column) {
      f(column, column, diagonal[c * d + column], diagonal[c * d + column],
        gradients[2][c * d + column]);
      for (Index row = column + 1; row < d; ++row, ++at)
        f(row, column, lower[at], 1.0, gradients[3][at]);
    }
  };
  const auto add_offset_slope = [&](Index c, double of_alpha, double of_q) {
    gradients[0][c] += of_alpha;
    for (Index j = 0; j < d; ++j) gradients[2][c * d + j] += of_q;
  };

  Vec<double> beta(k), whitened(k * d);
  for (Index i = 0; i < n; ++i) {
    std::ranges::fill(whitened, 0);
    for (Index c = 0; c < k; ++c) {
      for_each_entry(c, [&](Index row, Index column, double entry, double, double&) {
        whitened[c * d + row] += entry * (x[i * d + column] - mu[c * d + column]);
      });
      beta[c] = alpha[c];
      for (Index j = c * d; j < (c + 1) * d; ++j) beta[c] += q[j] - whitened[j] * whitened[j] / 2;
    }
    value += softmax(beta);
    for (Index c = 0; c < k; ++c) {
      add_offset_slope(c, beta[c], beta[c]);
      for_each_entry(c, [&](Index row, Index column, double entry, double slope, double& gradient) {
        const double pull = beta[c] * whitened[c * d + row];
        gradient -= pull * (x[i * d + column] - mu[c * d + column]) * slope;
        gradients[1][c * d + column] += pull * entry;
      });
    }
  }

  Vec<double> weights = alpha;
  value += gmm_constant(n, d, k, m, gamma) - double(n) * softmax(weights);
  for (const double entry : q) value += m * entry;
  for (Index c = 0; c < k; ++c) {
    add_offset_slope(c, -double(n) * weights[c], m);
    for_each_entry(c, [&](Index, Index, double entry, double slope, double& gradient) {
      value -= gamma * gamma / 2 * entry * entry;
      gradient -= gamma * gamma * entry * slope;
    });
  }
}

Mlp::Mlp(const Sizes& sizes)
    : batch(sizes[0]),
      features(sizes[1]),
      units(sizes[2]),
      classes(sizes[3]),
      w1(scaled(normal(features * units, 1), 1 / std::sqrt(double(features)))),
      b1(scaled(normal(units, 2), 0.1)),
      w2(scaled(normal(units * classes, 3), 1 / std::sqrt(double(units)))),
      b2(scaled(normal(classes, 4), 0.1)),
      x(normal(batch * features, 5)),
      labels(integers(batch, 0, i32(classes) - 1)) {
  gradients = zeros_like(w1, b1, w2, b2);
  Vec<double> hidden(units), scores(classes), pull(units);
  for (Index i = 0; i < batch; ++i) {
    std::ranges::copy(b1, hidden.begin());
    std::ranges::copy(b2, scores.begin());
    for (Index f = 0; f < features; ++f)
      for (Index u = 0; u < units; ++u)
        hidden[u] += double(x[i * features + f]) * w1[f * units + u];
    for (Index u = 0; u < units; ++u)
      for (Index c = 0; c < classes; ++c)
        scores[c] += std::max(hidden[u], 0.0) * w2[u * classes + c];
    value -= scores[labels[i]] / double(batch);
    value += softmax(scores) / double(batch);

    scores[labels[i]] -= 1;
    for (Index c = 0; c < classes; ++c) gradients[3][c] += scores[c] /= double(batch);
    for (Index u = 0; u < units; ++u) {
      pull[u] = 0;
      for (Index c = 0; c < classes && hidden[u] >= 0; ++c) {
        gradients[2][u * classes + c] += hidden[u] * scores[c];
        pull[u] += w2[u * classes + c] * scores[c];
      }
      gradients[1][u] += pull[u];
    }
    for (Index f = 0; f < features; ++f)
      for (Index u = 0; u < units; ++u)
        gradients[0][f * units + u] += x[i * features + f] * pull[u];
  }
}

NbodyEnergy::NbodyEnergy(const Sizes& sizes)
    : n(sizes[0]), position(wide(normal(3 * n))), mass(wide(open_unit(n))) {
  gradients = zeros_like(position);
  for (Index i = 0; i < n; ++i)
    for (Index j = 0; j < i; ++j) {
      double squared = softening;
      for (Index at = 0; at < 3 * n; at += n)
        squared += std::pow(position[at + i] - position[at + j], 2);
      const double potential = mass[i] * mass[j] / std::sqrt(squared);
      value -= potential;
      for (Index at = 0; at < 3 * n; at += n) {
        const double force = potential / squared * (position[at + i] - position[at + j]);
        gradients[0][at + i] += force;
        gradients[0][at + j] -= force;
      }
    }
}

LinrecEnergy::LinrecEnergy(const Sizes& sizes)
    : a(wide(open_unit(sizes[0]))), b(wide(normal(sizes[0]))) {
  const Index n = sizes[0];
  gradients = zeros_like(a, b);
  Vec<double> y(n + 1);
  for (Index i = 0; i < n; ++i) value += std::pow(y[i + 1] = a[i] * y[i] + b[i], 2);
  double later = 0;
  for (Index i = n - 1; i >= 0; --i) {
    gradients[1][i] = 2 * y[i + 1] + later;
    gradients[0][i] = gradients[1][i] * y[i];
    later = gradients[1][i] * a[i];
  }
}

}  // namespace bench
