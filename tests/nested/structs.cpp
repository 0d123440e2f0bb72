// Structs adapted with Boost.Hana, as elements and as scalars.
#include "support/support.hpp"

#include <boost/hana/adapt_struct.hpp>

using namespace support;

namespace {

// Fields of three widths, with padding between them.
struct Particle {
  std::uint8_t kind;
  double position;
  float speed;

  bool operator==(const Particle&) const = default;
};

std::vector<Particle> some_particles(Index n) {
  const auto kinds = random_integers<std::uint8_t>(n, 0, 3, 1);
  const auto positions = random_integers<double>(n, -1000, 1000, 2);
  const auto speeds = random_integers<float>(n, -9, 9, 3);
  return tabulated(n, [&](Index i) { return Particle{kinds[i], positions[i], speeds[i]}; });
}

}  // namespace

BOOST_HANA_ADAPT_STRUCT(Particle, kind, position, speed);

TEST_CASE("a vector of structs is read, changed and written as it is") {
  constexpr auto advance = weft::fn([](auto particles) {
    return weft::map(
        [](auto p) {
          return weft::with(p, &Particle::position, p[&Particle::position] + p[&Particle::speed]);
        },
        particles);
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto particles = some_particles(n);
    auto expected = particles;
    for (Particle& p : expected) p.position += p.speed;
    on_targets_for(n, [&](auto target) {
      const weft::Array<Particle> moved = advance(target, particles);
      CHECK(std::ranges::equal(moved, expected));

      auto overwritten = particles;
      advance.into(overwritten)(target, overwritten);
      CHECK(std::ranges::equal(overwritten, expected));
    });
  }
}

TEST_CASE("structs go through filter, sort_by, indexing and reduce whole") {
  constexpr auto survey = weft::fn([](auto particles, auto fallback) {
    auto faster = [](auto a, auto b) {
      return weft::select(b[&Particle::speed] > a[&Particle::speed], b, a);
    };
    return std::tuple{weft::filter([](auto p) { return p[&Particle::kind] == 2; }, particles),
                      weft::sort_by([](auto p) { return p[&Particle::kind]; }, particles),
                      particles[0], weft::reduce(faster, fallback, particles)};
  });
  for (Index n : {1, 17, 5000}) {
    CAPTURE(n);
    const auto particles = some_particles(n);
    auto of_kind_two = particles;
    std::erase_if(of_kind_two, [](const Particle& p) { return p.kind != 2; });
    std::vector<Particle> by_kind;
    for (int kind = 0; kind <= 3; ++kind) {
      for (const Particle& p : particles) {
        if (p.kind == kind) by_kind.push_back(p);
      }
    }
    on_targets_for(10 * n, [&](auto target) {
      const auto [filtered, sorted, first, fastest] =
          survey(target, particles, Particle{0, 0, -100});
      CHECK(std::ranges::equal(filtered, of_kind_two));
      CHECK(std::ranges::equal(sorted, by_kind));
      CHECK(first == particles[0]);
      CHECK(fastest == *std::ranges::max_element(particles, {}, &Particle::speed));
    });
  }
}

TEST_CASE("make builds a struct from its fields, in a live expression too") {
  const Floats speeds{1, 2};
  std::uint8_t kind = 3;
  on_every_target([&](auto target) {
    const auto launch = [kind](auto speed) {
      return weft::make<Particle>(kind, speed * 10, speed);
    };
    const auto particles = weft::eval(target, weft::map(launch, speeds));
    CHECK(std::ranges::equal(particles, std::vector<Particle>{{3, 10, 1}, {3, 20, 2}}));
  });
}

TEST_CASE("a view of one field reads and writes that field alone") {
  for (Index n : sizes) {
    CAPTURE(n);
    const auto original = some_particles(n);
    auto expected = original;
    for (Particle& p : expected) p.position = 2 * p.speed;
    on_targets_for(n, [&](auto target) {
      auto particles = original;
      weft::assign(target, weft::view(particles, &Particle::position),
                   2 * weft::view(particles, &Particle::speed));
      CHECK(std::ranges::equal(particles, expected));
    });
  }
}

namespace {

struct Reading {
  std::int16_t sensor;
  int not_adapted;
  double level;
};

}  // namespace

BOOST_HANA_ADAPT_STRUCT(Reading, sensor, level);

TEST_CASE("large arrays of structs are filled in blocks, around the fields that are not adapted") {
  constexpr auto readings = weft::fn([](auto rows) {
    return weft::tabulate(rows, 3, [](auto i, auto j) { return weft::make<Reading>(j, i); });
  });
  constexpr Index rows = 20'011;
  const auto count_right = [](const weft::Array<Reading, 2>& all, int untouched) {
    Index right = 0;
    for (Index k = 0; k < all.size(); ++k) {
      const Reading& r = all.data()[k];
      right +=
          r.sensor == k % 3 && static_cast<Index>(r.level) == k / 3 && r.not_adapted == untouched;
    }
    return right;
  };
  on_cpu_targets([&](auto target) {
    const auto fresh = readings(target, rows);
    CHECK(count_right(fresh, 0) == 3 * rows);
    weft::Array<Reading, 2> existing(rows, 3);
    std::ranges::fill(existing, Reading{-1, 7, -1});
    readings.into(existing)(target, rows);
    CHECK(count_right(existing, 7) == 3 * rows);
    weft::assign(target, existing, fresh);
    CHECK(count_right(existing, 7) == 3 * rows);
  });
}
