// The scalar operations on packs. Each means what it does in ir/scalar.hpp.

template <class T>
using PackOf = std::conditional_t<std::is_same_v<T, bool>, Mask, Pack<T>>;

template <class T>
WEFT_INLINE Pack<T> pack_of(Pack<T> x) {
  return x;
}
WEFT_INLINE Mask pack_of(Mask m) { return m; }
WEFT_INLINE Mask pack_of(All /*all*/) { return mask_of(every_lane); }
WEFT_INLINE Mask pack_of(bool on) { return mask_of(on ? every_lane : 0); }
template <Scalar T>
WEFT_INLINE Pack<T> pack_of(T x) {
  return splat(x);
}

template <class T, int First, int... L>
WEFT_INLINE auto counting(std::integer_sequence<int, L...> /*lanes*/) {
  return typename Pack<T>::Part{(First + L)...};
}
template <class T>
WEFT_INLINE Pack<T> iota() {
  WEFT_BY_PART(Pack<T>, counting<T, k * Pack<T>::per_part>(
                            std::make_integer_sequence<int, Pack<T>::per_part>{}));
}

/// Restores the range of a narrow integer.
template <class T>
WEFT_INLINE Pack<T> wrapped(Pack<T> x) {
  constexpr int spare = 32 - 8 * static_cast<int>(sizeof(T));
  if constexpr (spare <= 0)
    return x;
  else if constexpr (std::is_unsigned_v<T>)
    return {{x.part[0] & std::numeric_limits<T>::max()}};
  else
    return {{(Register<std::int32_t>)((Register<std::uint32_t>)x.part[0] << spare) >> spare}};
}

template <class To, class From>
WEFT_INLINE Pack<To> bits_as(Pack<From> x) {
  WEFT_BY_PART(Pack<To>, x.part[k]);
}

/// Converts lanes that the new type can hold.
template <class To, class From>
WEFT_INLINE Pack<To> convert_in_range(Pack<From> x) {
  if constexpr (Pack<To>::parts == Pack<From>::parts) {
    WEFT_BY_PART(Pack<To>, __builtin_convertvector(x.part[k], typename Pack<To>::Part));
  } else if constexpr (sizeof(To) == 8) {
    WEFT_BY_PART(Pack<To>, widen_half<To>(half_of<k>(x.part[0])));
  } else {
    using Half = Vector<Widened<To>, lanes / 2>;
    return {{joined(__builtin_convertvector(x.part[0], Half),
                    __builtin_convertvector(x.part[1], Half))}};
  }
}

template <class T>
WEFT_INLINE bool all_below(Pack<T> x, T limit) {
  return !any(compare<Op::Le>(splat(limit), x));
}

// Integers below 2^51 in magnitude go to and from double by sitting in the low bits of 1.5 * 2^52.
inline constexpr double low_bits_shifter = 0x1.8p52;

template <class T>
WEFT_INLINE bool fits_low_bits(Pack<T> x) {
  constexpr std::uint64_t limit = std::uint64_t{1} << 51;
  Pack<std::uint64_t> moved = bits_as<std::uint64_t>(x);
  if constexpr (std::is_unsigned_v<T>) return all_below(moved, limit);
  for (auto& part : moved.part) part += limit;
  return all_below(moved, 2 * limit);
}
template <class T>
WEFT_INLINE Pack<double> from_low_bits(Pack<T> x) {
  WEFT_BY_PART(
      Pack<double>,
      (Register<double>)(x.part[k] + static_cast<T>(to_word(low_bits_shifter))) - low_bits_shifter);
}

template <class To, class From>
WEFT_INLINE PackOf<To> convert(Pack<From> x) {
  if constexpr (std::is_same_v<To, bool>) {
    return compare<Op::Ne>(x, splat(From{}));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    const Pack<From> low = splat(static_cast<From>(Limits::min()));
    const Mask too_high = compare<Op::Le>(splat(static_cast<From>(Limits::max())), x);
    const Pack<From> raised = blend(compare<Op::Lt>(x, low), low, x);
    const Mask usable = logical<Op::Xor>(compare<Op::Eq>(x, x), too_high);
    return blend(too_high, splat(Limits::max()),
                 convert_in_range<To>(blend(usable, raised, splat(From{}))));
  } else {
    if constexpr (isa != Isa::avx512 && std::is_floating_point_v<To> && std::is_integral_v<From> &&
                  sizeof(From) == 8)
      if (fits_low_bits(x)) return convert_in_range<To>(from_low_bits(x));
    return wrapped(convert_in_range<To>(x));
  }
}
template <class To>
WEFT_INLINE Pack<To> convert(Mask m) {
  return blend(m, splat(To{1}), splat(To{}));
}

template <Op op, class T>
WEFT_INLINE Pack<T> apply(Pack<T> a, Pack<T> b = {}, Pack<T> c = {});

// Doubles divide integers below 2^52 exactly enough to truncate, and far faster.
template <Op op, class T>
WEFT_INLINE Pack<T> divide(Pack<T> a, Pack<T> b) {
  if constexpr (op == Op::Rem && sizeof(T) == 8) {
    // An index that wraps around is seldom more than two turns out.
    const auto size = bits_as<std::uint64_t>(b);
    auto rest = bits_as<std::uint64_t>(a);
    for (int turn = 0; turn < 2; ++turn) rest = apply<Op::Min>(rest, apply<Op::Sub>(rest, size));
    if (!any(compare<Op::Le>(size, rest)) &&
        all_below(bits_as<std::uint64_t>(apply<Op::Or>(a, b)), std::uint64_t{1} << 62))
      return bits_as<T>(rest);
  }
  const Mask by_zero = compare<Op::Eq>(b, splat(T{}));
  const Pack<T> divisor = blend(by_zero, splat(T{1}), b);
  Pack<T> quotient;
  if constexpr (sizeof(T) == 8) {
    if (!fits_low_bits(a) || !fits_low_bits(b))
      return unspill(lanewise::apply<op>(spill(a), spill(b)));
    const Pack<double> whole =
        apply<Op::Trunc>(apply<Op::Div>(from_low_bits(a), from_low_bits(divisor)));
    quotient = apply<Op::Sub>(bits_as<T>(apply<Op::Add>(whole, splat(low_bits_shifter))),
                              splat(static_cast<T>(to_word(low_bits_shifter))));
  } else {
    Pack<double> real =
        apply<Op::Div>(convert_in_range<double>(a), convert_in_range<double>(divisor));
    if constexpr (std::is_same_v<T, std::int32_t>)
      real = blend(compare<Op::Eq>(real, splat(0x1p31)), splat(-0x1p31), real);
    quotient = wrapped(convert_in_range<T>(real));
  }
  if constexpr (op == Op::Rem)
    return apply<Op::Sub>(a, apply<Op::Mul>(quotient, divisor));
  else
    return blend(by_zero, splat(T{}), quotient);
}

template <class T, class U>
WEFT_INLINE U count_ones(U x) {
  using Bits = std::remove_cvref_t<decltype(x[0])>;
  constexpr Bits ones = ~Bits{};
  if constexpr (sizeof(T) < 4) x &= (Bits{1} << 8 * sizeof(T)) - 1;
  x -= x >> 1 & ones / 3;
  x = (x & ones / 5) + (x >> 2 & ones / 5);
  return ((x + (x >> 4)) & ones / 17) * (ones / 255) >> (8 * sizeof(Bits) - 8);
}

template <Op op, class T, class V>
WEFT_INLINE V integer_register(V a, V b) {
  using U = Register<std::make_unsigned_t<Widened<T>>>;
  constexpr unsigned width = 8 * sizeof(Widened<T>);
  U x = (U)a;
  const U y = (U)b;
  if constexpr (op == Op::Add)
    return (V)(x + y);
  else if constexpr (op == Op::Sub)
    return (V)(x - y);
  else if constexpr (op == Op::Mul)
    return (V)(x * y);
  else if constexpr (op == Op::Neg)
    return (V)(-x);
  else if constexpr (op == Op::Abs)
    return std::is_unsigned_v<T> ? a : a < 0 ? (V)(-x) : a;
  else if constexpr (op == Op::Min)
    return b < a ? b : a;
  else if constexpr (op == Op::Max)
    return a < b ? b : a;
  else if constexpr (op == Op::And)
    return a & b;
  else if constexpr (op == Op::Or)
    return a | b;
  else if constexpr (op == Op::Xor)
    return a ^ b;
  else if constexpr (op == Op::Not)
    return ~a;
  else if constexpr (op == Op::Shl)
    return (V)(y < width ? x << (y & (width - 1)) : U{});
  else if constexpr (op == Op::Shr && std::is_signed_v<T>)
    return a >> (V)(y < width ? y : U{} + (width - 1));
  else if constexpr (op == Op::Shr)
    return (V)(y < width ? x >> (y & (width - 1)) : U{});
  else if constexpr (op == Op::Popcount)
    return (V)count_ones<T>(x);
  else if constexpr (op == Op::Ctz)
    return (V)count_ones<T>(~x & (x - 1));
  else {
    for (unsigned shift = 1; shift < width; shift *= 2) x |= x >> shift;
    return (V)count_ones<T>(~x);
  }
}

/// Hides where a product came from, so that the compiler does not fuse it with an addition in one
/// copy of a loop's body and not in another. Lowering says where to fuse.
template <class V>
WEFT_INLINE V unfused(V product) {
#if defined(__x86_64__) && !defined(__clang__)
  asm("" : "+v"(product));
#elif defined(__aarch64__) && !defined(__clang__)
  asm("" : "+w"(product));
#endif
  return product;
}

#if WEFT_SIMD_LEVEL < 2
template <Op op, class V>
WEFT_INLINE V extreme(V a, V b) {
  return b != b ? b : limited<op>(a, b);
}
#endif

template <Op op, class T, class V>
WEFT_INLINE V real_register(V a, V b, V c) {
  using Bits = Register<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  const Bits sign = (Bits)(-V{});
  if constexpr (op == Op::Add)
    return a + b;
  else if constexpr (op == Op::Sub)
    return a - b;
  else if constexpr (op == Op::Mul)
    return unfused(a * b);
  else if constexpr (op == Op::Div)
    return a / b;
  else if constexpr (op == Op::Neg)
    return -a;
  else if constexpr (op == Op::Abs)
    return (V)((Bits)a & ~sign);
  else if constexpr (op == Op::Copysign)
    return (V)(((Bits)a & ~sign) | ((Bits)b & sign));
  else if constexpr (op == Op::Min || op == Op::Max)
    return extreme<op>(a, b);
#if WEFT_SIMD_LEVEL > 0
  else if constexpr (op == Op::Fma)
    return fused(a, b, c);
  else if constexpr (op == Op::Sqrt)
    return root(a);
  else if constexpr (op == Op::Floor)
    return rounded<_MM_FROUND_TO_NEG_INF>(a);
  else if constexpr (op == Op::Ceil)
    return rounded<_MM_FROUND_TO_POS_INF>(a);
  else if constexpr (op == Op::Trunc)
    return rounded<_MM_FROUND_TO_ZERO>(a);
  else if constexpr (op == Op::Rint)
    return rounded<_MM_FROUND_TO_NEAREST_INT>(a);
  else if constexpr (op == Op::Round) {
    const V just_under_half = from_word<T>(to_word(T(0.5)) - 1) - V{};
    return rounded<_MM_FROUND_TO_ZERO>(a + (V)((Bits)just_under_half | ((Bits)a & sign)));
  }
#endif
  else
    return c;
}

template <Op op, class T>
WEFT_INLINE Pack<T> library_function(Pack<T> a, Pack<T> b);

template <Op op, class T>
WEFT_INLINE Pack<T> apply(Pack<T> a, Pack<T> b, Pack<T> c) {
  if constexpr (std::is_integral_v<T>) {
    if constexpr (op == Op::Div || op == Op::Rem) {
      return divide<op>(a, b);
    } else if constexpr (sizeof(T) < 4) {
      return wrapped(Pack<T>{{integer_register<op, T>(a.part[0], b.part[0])}});
    } else {
      WEFT_BY_PART(Pack<T>, integer_register<op, T>(a.part[k], b.part[k]));
    }
  } else if constexpr (is_library_function(op) || op == Op::Rsqrt) {
    return library_function<op>(a, b);
  } else if constexpr (isa == Isa::baseline && op >= Op::Fma && op != Op::Copysign) {
    return unspill(lanewise::apply<op>(spill(a), spill(b), spill(c)));
  } else {
    WEFT_BY_PART(Pack<T>, real_register<op, T>(a.part[k], b.part[k], c.part[k]));
  }
}

template <Op op, class T>
WEFT_INLINE Pack<T> limit(Pack<T> a, Pack<T> number) {
  WEFT_BY_PART(Pack<T>, limited<op>(a.part[k], number.part[k]));
}

template <Op op>
WEFT_INLINE Mask apply(Mask a, Mask b = Mask()) {
  if constexpr (op == Op::Not || op == Op::Xor)
    return logical<op>(a, b);
  else if constexpr (op == Op::And || op == Op::Min || op == Op::Mul)
    return logical<Op::And>(a, b);
  else
    return logical<Op::Or>(a, b);
}

template <Op op>
WEFT_INLINE Mask compare(Mask a, Mask b) {
  if constexpr (op == Op::Ne)
    return logical<Op::Xor>(a, b);
  else
    return logical < op == Op::Eq ? Op::Xor
           : op == Op::Lt         ? Op::And
                                  : Op::Or > (apply<Op::Not>(a), b);
}

WEFT_INLINE Mask blend(Mask m, Mask yes, Mask no) {
  return logical<Op::Or>(logical<Op::And>(m, yes), logical<Op::And>(apply<Op::Not>(m), no));
}

/// Which lane of two packs, end to end, goes to `lane`.
constexpr int source_lane(Pattern pattern, int distance, int lane) {
  switch (pattern) {
    case Pattern::Evens: return 2 * lane;
    case Pattern::Odds: return 2 * lane + 1;
    case Pattern::ShiftUp: return lane < distance ? lanes + lane : lane - distance;

    case Pattern::Exchange: return lane ^ distance;
    case Pattern::Spread: return lanes - 1;
    default: return lanes - 1 - lane;
  }
}

// No pattern draws a register of its result from more than two.
template <Pattern pattern, int Distance, int Part, class T, int... L>
WEFT_INLINE auto shuffled_part(Pack<T> a, Pack<T> b, std::integer_sequence<int, L...> /*lanes*/) {
  constexpr int n = Pack<T>::per_part;
  constexpr int parts = Pack<T>::parts;
  constexpr int first = source_lane(pattern, Distance, Part * n) / n;
  constexpr int last = source_lane(pattern, Distance, Part * n + n - 1) / n;
  return __builtin_shufflevector(
      (first < parts ? a : b).part[first % parts], (last < parts ? a : b).part[last % parts],
      (source_lane(pattern, Distance, Part * n + L) % n +
       (source_lane(pattern, Distance, Part * n + L) / n == first ? 0 : n))...);
}

template <Pattern pattern, int Distance = 0, class T>
WEFT_INLINE Pack<T> shuffle(Pack<T> a, Pack<T> b) {
  WEFT_BY_PART(Pack<T>, shuffled_part<pattern, Distance, k>(
                            a, b, std::make_integer_sequence<int, Pack<T>::per_part>{}));
}
template <Pattern pattern, int Distance = 0>
WEFT_INLINE Mask shuffle(Mask a, Mask b) {
  return convert<bool>(
      shuffle<pattern, Distance>(convert<std::int32_t>(a), convert<std::int32_t>(b)));
}

template <class T>
WEFT_INLINE T lane_of(Pack<T> x, std::int64_t lane) {
  if (__builtin_constant_p(lane))
    return static_cast<T>(x.part[lane / Pack<T>::per_part][lane % Pack<T>::per_part]);
  return static_cast<T>(spill(x).lane[lane]);
}
WEFT_INLINE bool lane_of(Mask m, std::int64_t lane) { return (bits_of(m) >> lane & 1) != 0; }
