// Maths on packs, within 4 ulp. The commonest functions are inlined, because a call spills every
// register of the loop around it; their polynomials are Taylor series economised over the reduced
// range. The rest come from SLEEF on x86, and elsewhere from the C library a lane at a time.

template <class T>
struct Series;

template <>
struct Series<float> {
  // (exp(r) - 1 - r) / r^2, (2 atanh(s) - 2s) / s^3 in s^2, and (sin(r) - r) / r^3 in r^2.
  static constexpr float exp[] = {0.5F, 0.16666577F, 0.0416664649F, 0.00836318012F, 0.00139336504F};
  static constexpr float log[] = {0.666666853F, 0.399887008F, 0.295832123F};
  static constexpr float sin[] = {-0.16666666F, 0.00833324095F, -0.000198225747F, 2.63421168e-06F};
  // erf(x) / x - 1 in x^2; log erfc(x) in x - 7/8; and (1 + 2x) exp(x^2) erfc(x) - 1 in (x - k) /
  // (x + k).
  static constexpr float erf[] = {0.128379158F,   -0.376125545F,  0.112824966F,
                                  -0.0267929478F, 0.00503437066F, -0.000621458536F};
  static constexpr float erf_tail[] = {-1.53282486F,    -2.4302023F,     -0.826655489F,
                                       -0.0466237694F,  0.0110327022F,   -0.00202891108F,
                                       0.000245464949F, -1.40959323e-05F};
  static constexpr float erfc[] = {0.276978377F,   -0.0927639562F,  -0.166030427F,  0.16405506F,
                                   -0.0542140764F, -0.00806145042F, 0.00866313716F, 0.00132829174F,
                                   -0.0012623772F, -0.000423322257F};
  static constexpr float erfc_k = 2, erf_limit = 4, erfc_limit = 10.1F, expm1_limit = 88.8F;
  static constexpr float ln2[] = {0x1.62e4p-1F, 0x1.7f7d1cp-20F};
  static constexpr float pi[] = {0x1.921fb6p+1F, -0x1.777a5cp-24F, -0x1.ee59dap-49F};
  static constexpr float exp_limit = 105;
  static constexpr float sin_limit = 30000;
};

template <>
struct Series<double> {
  static constexpr double exp[] = {0.50000000000000011,    0.16666666666666671,
                                   0.041666666666624129,   0.0083333333333261358,
                                   0.001388888891721154,   0.00019841269874817515,
                                   2.4801521299750923e-05, 2.7557255404417599e-06,
                                   2.7620086491464514e-07, 2.5105215165649368e-08};
  static constexpr double log[] = {0.66666666666666696, 0.39999999999897684, 0.28571428626770368,
                                   0.22222211008834311, 0.18182898079840507, 0.15331430055741951,
                                   0.14619989921410159};
  static constexpr double sin[] = {-0.16666666666666666,    0.0083333333333333159,
                                   -0.00019841269841254527, 2.7557319219042608e-06,
                                   -2.5052107601636044e-08, 1.6058976317088252e-10,
                                   -7.6439385432899343e-13, 2.7310492597414305e-15};
  static constexpr double erf[] = {
      0.12837916709551259,     -0.37612638903183743,    0.11283791670954353,
      -0.026866170644942594,   0.0052239776230594429,   -0.00085483268456903051,
      0.00012055324561705379,  -1.4925387201697969e-05, 1.6456607597388118e-06,
      -1.6289242608284092e-07, 1.4122777660357666e-08,  -8.6662766292034725e-10};
  static constexpr double erf_tail[] = {
      -1.5328244365985515,     -2.4302197229548592,     -0.82654169333292882,
      -0.046896054576499216,   0.01132333983897477,     -0.0021439986890108816,
      0.0002007918795319921,   5.9266022095805876e-05,  -3.9327387205995577e-05,
      1.2084695034182739e-05,  -1.9392288040390002e-06, -2.3343620547438057e-07,
      3.0871554441197317e-07,  -1.3663882025820983e-07, 4.273158327797704e-08,
      -1.0544348461342199e-08, 2.1174061268626524e-09,  -3.4784807662673427e-10,
      4.6380461662367997e-11,  -4.9269862872255554e-12, 4.0398469525988658e-13,
      -2.4213049918763557e-14, 9.5177425651292764e-16,  -1.7691854554691562e-17,
      -1.8672908079254434e-19, 1.1578511175251462e-20};
  static constexpr double erfc[] = {
      0.2329951186255525,      -0.13962111684056286,    0.015379652102621091,
      0.068097054254733599,    -0.10103906603637362,    0.093732834996905351,
      -0.066330365811010303,   0.037167515561056713,    -0.016197734065502876,
      0.0050319697650511221,   -0.00075777329637394621, -0.00019925553476007838,
      0.00015062205232305989,  -2.4403160497192634e-05, -1.1224293594679385e-05,
      5.7180670047858811e-06,  3.0060530202709261e-07,  -8.3568860548022444e-07,
      6.3263819360138446e-08,  1.1597564919712835e-07,  -7.7962109357503939e-09,
      -1.3952812123042382e-08, -1.907388627007971e-09};
  static constexpr double erfc_k = 4, erf_limit = 6, erfc_limit = 27.3, expm1_limit = 709.8;
  static constexpr double ln2[] = {0x1.62e42ffp-1, -0x1.718432a1b0e26p-35};
  static constexpr double pi[] = {0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53,
                                  -0x1.f1976b7ed8fbcp-109};
  static constexpr double exp_limit = 746;
  static constexpr double sin_limit = 1e9;
};

template <class T>
struct Inlined {
  using V = Register<T>;
  using Unsigned = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  using Bits = Register<Unsigned>;
  using Limits = std::numeric_limits<T>;
  static constexpr int fraction = Limits::digits - 1;
  // Adding this rounds to an integer, which then sits in the low bits.
  static constexpr T shifter = T(3 * (Unsigned{1} << (fraction - 1)));

  WEFT_INLINE static V all(T x) { return x - V{}; }

  template <int K = 0, int N>
  WEFT_INLINE static V polynomial(V x, const T (&terms)[N]) {
    if constexpr (K == N - 1)
      return all(terms[K]);
    else
      return fused(polynomial<K + 1>(x, terms), x, all(terms[K]));
  }

  // Splits x into n ln 2 + r, and gives r.
  WEFT_INLINE static V reduce_by_ln2(V x, V& n) {
    n = fused(x, all(T(1.4426950408889634)), all(shifter)) - shifter;
    return fused(n, all(-Series<T>::ln2[1]), fused(n, all(-Series<T>::ln2[0]), x));
  }

  WEFT_INLINE static V exp(V x) {
    const V limit = all(Series<T>::exp_limit);
    V n;
    const V r = reduce_by_ln2(limited<Op::Min>(limited<Op::Max>(x, -limit), limit), n);
    return scaled(fused(fused(polynomial(r, Series<T>::exp), r, all(1)), r, all(1)), n);
  }

  WEFT_INLINE static V exp2(V x) {
    const V limit = all(Series<T>::exp_limit * T(1.5));
    const V bounded = limited<Op::Min>(limited<Op::Max>(x, -limit), limit);
    const V n = bounded + shifter - shifter;
    const V r = (bounded - n) * T(0.69314718055994531);
    return scaled(fused(fused(polynomial(r, Series<T>::exp), r, all(1)), r, all(1)), n);
  }

  // (exp(x) - 1) / 2, which is finite a little further.
  WEFT_INLINE static V half_growth(V x) {
    V n;
    const V r = reduce_by_ln2(x, n);
    const V power = scaled(all(T(0.5)), n);
    return fused(fused(polynomial(r, Series<T>::exp), r * r, r), power, power - T(0.5));
  }

  WEFT_INLINE static V expm1(V x) {
    const V half =
        half_growth(limited<Op::Min>(limited<Op::Max>(x, all(-40)), all(Series<T>::expm1_limit)));
    return real_register<Op::Abs, T>(x, x, x) < T(1e-20) ? x : half + half;
  }

  WEFT_INLINE static V magnitude(V x, T limit) {
    return limited<Op::Min>(real_register<Op::Abs, T>(x, x, x), all(limit));
  }

  WEFT_INLINE static V tanh(V x) {
    const V half = half_growth(2 * magnitude(x, 20));
    return real_register<Op::Copysign, T>(half / (half + 1), x, x);
  }

  template <Op op>
  WEFT_INLINE static V hyperbolic(V x) {
    const V half = half_growth(magnitude(x, Series<T>::expm1_limit));
    const V share = half / fused(half, all(2), all(1));
    return op == Op::Sinh ? real_register<Op::Copysign, T>(half + share, x, x)
                          : fused(half + half, share, all(1));
  }

  WEFT_INLINE static V small_erf(V x) { return fused(polynomial(x * x, Series<T>::erf), x, x); }

  WEFT_INLINE static V erf(V x) {
    const V a = magnitude(x, Series<T>::erf_limit);
    const V far = 1 - exp(polynomial(a - T(0.875), Series<T>::erf_tail));
    return real_register<Op::Copysign, T>(a < T(0.875) ? small_erf(a) : far, x, x);
  }

  // It needs a fused multiply-add, for what rounding takes from the square.
  WEFT_INLINE static V erfc(V x) {
    const V a = magnitude(x, Series<T>::erfc_limit);
    const V square = unfused(a * a);
    const V bent = polynomial(fused(all(2), a / (a + Series<T>::erfc_k), all(-1)), Series<T>::erfc);
    const V lost = fused(a, a, -square);
    const V excess = fused(-lost, bent, bent) - lost;
    const V inverse = 1 / fused(a, all(2), all(1));
    const V rough = fused(excess, inverse, inverse);
    const V residual = fused(-2 * a, rough, all(1)) - rough + excess;
    const V tail = fused(residual, inverse, rough) * exp(-square);
    return a < T(0.5) ? 1 - small_erf(x) : x < 0 ? 2 - tail : tail;
  }

  // With x = 2^e (1 + f) and s = f / (2 + f), log x = e ln 2 + 2 atanh s.
  WEFT_INLINE static V log(V x) {
    constexpr auto half_root_two = static_cast<Unsigned>(to_word(T(0.70710678118654752)));
    constexpr Unsigned fraction_bits = (Unsigned{1} << fraction) - 1;
    constexpr T bias = Limits::max_exponent - 1;
    const V boost = x < Limits::min() ? all(T(Unsigned{1} << fraction)) : all(1);
    const V offset = x < Limits::min() ? all(shifter + bias + fraction) : all(shifter + bias);
    const Bits moved = (Bits)(x * boost) + (static_cast<Unsigned>(to_word(T(1))) - half_root_two);
    const V e = (V)((moved >> fraction) + static_cast<Unsigned>(to_word(shifter))) - offset;
    const V f = (V)((moved & fraction_bits) + half_root_two) - 1;
    const V s = f / (f + 2);
    const V z = s * s;
    const V small = fused(s, fused(polynomial(z, Series<T>::log), z, -f), f);
    const V finite = fused(e, all(Series<T>::ln2[0]), fused(e, all(Series<T>::ln2[1]), small));
    const V unbounded = x < Limits::infinity() ? finite : x;
    const V outside = x == 0 ? all(-Limits::infinity()) : all(Limits::quiet_NaN());
    return x > 0 ? unbounded : outside;
  }

  // Adds back what rounding takes from 1 + x.
  WEFT_INLINE static V log1p(V x) {
    const V sum = x + 1;
    const V lost = (x - (sum - 1)) / sum;
    const V rough = log(sum);
    return sum == 1 ? x : lost == lost ? rough + lost : rough;
  }

  // Takes away a whole number of half turns; for the cosine, a quarter turn more.
  template <Op op>
  WEFT_INLINE static V wave(V x) {
    constexpr T inverse_pi = T(0.31830988618379067);
    const V count = op == Op::Sin ? fused(x, all(inverse_pi), all(shifter))
                                  : fused(x, all(inverse_pi), all(T(0.5))) + shifter;
    const V n = op == Op::Sin ? count - shifter : count - shifter - T(0.5);
    V r = x;
    for (const T part : Series<T>::pi) r = fused(n, all(-part), r);
    r = (V)((Bits)r ^ (Bits)count << (8 * sizeof(T) - 1));
    const V z = r * r;
    const V y = fused(polynomial(z, Series<T>::sin) * z, r, r);
    return op == Op::Sin ? (x == 0 ? x : y) : y;
  }

  WEFT_INLINE static V inverse_root(V x) {
#if WEFT_SIMD_LEVEL == 2
    const V rough = rough_inverse_root(x);
    const V error = fused(unfused(x * rough), -rough, all(1));
    V better = fused(rough * T(0.5), error, rough);
    if constexpr (sizeof(T) == 8)
      better = fused(better * T(0.5), fused(unfused(x * better), -better, all(1)), better);
    return error == error ? better : rough;  // Zero and infinity give NaN there.
#else
    return 1 / real_register<Op::Sqrt, T>(x, x, x);
#endif
  }
};

#if WEFT_SIMD_LEVEL > 0
// Clang passes a vector that is wider than the file's -march in memory, whatever the function's own
// target, and SLEEF expects it in a register. There, only SLEEF's narrowest functions can be
// called.
#if defined(__clang__) && WEFT_LEAST_ISA == 0
#define WEFT_SLEEF_SYMBOL(name, type, accuracy) \
  "Sleef_" #name WEFT_SLEEF_##type##_128 "_" #accuracy "avx2128"
#define WEFT_SLEEF_FLOATS_128 "f4"
#define WEFT_SLEEF_DOUBLES_128 "d2"
template <class T>
using Passed = Vector<T, 16 / sizeof(T)>;
#else
#define WEFT_SLEEF_SYMBOL(name, type, accuracy) \
  "Sleef_" #name WEFT_SLEEF_##type "_" #accuracy WEFT_SLEEF_TARGET
template <class T>
using Passed = Register<T>;
#endif

// Declared by symbol, so that a program may include <sleef.h> as well.
#define WEFT_SLEEF_PARAMETERS_1(T) Passed<T>
#define WEFT_SLEEF_PARAMETERS_2(T) Passed<T>, Passed<T>
#define WEFT_SLEEF(Name, name, operands, accuracy)                                                 \
  Passed<float> sleef_##name(WEFT_SLEEF_PARAMETERS_##operands(float)) noexcept asm(                \
      WEFT_SLEEF_SYMBOL(name, FLOATS, accuracy));                                                  \
  Passed<double> sleef_##name(WEFT_SLEEF_PARAMETERS_##operands(double)) noexcept asm(              \
      WEFT_SLEEF_SYMBOL(name, DOUBLES, accuracy));                                                 \
  template <class V>                                                                               \
  WEFT_INLINE V sleef(std::integral_constant<Op, Op::Name> /*which*/, V a, [[maybe_unused]] V b) { \
    return sleef_##name(WEFT_ARGUMENTS_##operands);                                                \
  }
WEFT_SLEEF(Log2, log2, 1, u35)
WEFT_SLEEF(Log10, log10, 1, u10)
WEFT_SLEEF(Cbrt, cbrt, 1, u10)
WEFT_SLEEF(Tan, tan, 1, u35)
WEFT_SLEEF(Asin, asin, 1, u35)
WEFT_SLEEF(Acos, acos, 1, u35)
WEFT_SLEEF(Atan, atan, 1, u35)
WEFT_SLEEF(Asinh, asinh, 1, u10)
WEFT_SLEEF(Acosh, acosh, 1, u10)
WEFT_SLEEF(Atanh, atanh, 1, u10)
WEFT_SLEEF(Tgamma, tgamma, 1, u10)
WEFT_SLEEF(Pow, pow, 2, u10)
WEFT_SLEEF(Atan2, atan2, 2, u35)
WEFT_SLEEF(Hypot, hypot, 2, u05)
#undef WEFT_SLEEF
#undef WEFT_SLEEF_SYMBOL
#undef WEFT_SLEEF_PARAMETERS_1
#undef WEFT_SLEEF_PARAMETERS_2

/// The magnitude from which a vector function leaves its argument to the C library.
template <Op op, class T>
constexpr T vector_domain() {
  if (op == Op::Sin || op == Op::Cos) return Series<T>::sin_limit;
  if (op == Op::Sinh || op == Op::Cosh) return sizeof(T) == 4 ? 88 : 709;
  if (op == Op::Asinh || op == Op::Acosh) return T(1e18);
  return 0;
}

template <Op op, class T>
WEFT_INLINE Pack<T> in_domain(Pack<T> a, Pack<T> b) {
  if constexpr (op == Op::Sin || op == Op::Cos) {
    WEFT_BY_PART(Pack<T>, Inlined<T>::template wave<op>(a.part[k]));
  } else if constexpr (op == Op::Sinh || op == Op::Cosh) {
    WEFT_BY_PART(Pack<T>, Inlined<T>::template hyperbolic<op>(a.part[k]));
  } else if constexpr (op == Op::Erfc) {
    WEFT_BY_PART(Pack<T>, Inlined<T>::erfc(a.part[k]));
  } else if constexpr (op == Op::Hypot && sizeof(T) == 4) {
    // The squares fit in doubles. Infinity wins over NaN.
    const Pack<double> x = convert<double>(a);
    const Pack<double> y = convert<double>(b);
    const Pack<double> xx = apply<Op::Mul>(x, x);
    const Pack<double> yy = apply<Op::Mul>(y, y);
    const Pack<double> infinity = splat(std::numeric_limits<double>::infinity());
    const Mask infinite =
        logical<Op::Or>(compare<Op::Eq>(xx, infinity), compare<Op::Eq>(yy, infinity));
    return convert<T>(blend(infinite, infinity, apply<Op::Sqrt>(apply<Op::Add>(xx, yy))));
  } else if constexpr (op == Op::Rsqrt) {
    WEFT_BY_PART(Pack<T>, Inlined<T>::inverse_root(a.part[k]));
  } else if constexpr (op == Op::Lgamma || op == Op::Fmod || op == Op::Nextafter) {
    return unspill(lanewise::apply<op>(spill(a), spill(b)));
  } else {
    struct Pieces {
      Passed<T> at[sizeof a / sizeof(Passed<T>)];
    };
    auto x = __builtin_bit_cast(Pieces, a);
    const auto y = __builtin_bit_cast(Pieces, b);
    for (std::size_t k = 0; k < std::size(x.at); ++k)
      x.at[k] = sleef(std::integral_constant<Op, op>{}, x.at[k], y.at[k]);
    return __builtin_bit_cast(Pack<T>, x);
  }
}

#endif

template <Op op, class T>
WEFT_INLINE Pack<T> library_function(Pack<T> a, Pack<T> b) {
  if constexpr (op == Op::Exp) {
    WEFT_BY_PART(Pack<T>, Inlined<T>::exp(a.part[k]));
  } else if constexpr (op == Op::Log) {
    WEFT_BY_PART(Pack<T>, Inlined<T>::log(a.part[k]));
  } else if constexpr (op == Op::Exp2) {
    WEFT_BY_PART(Pack<T>, Inlined<T>::exp2(a.part[k]));
  } else if constexpr (op == Op::Expm1) {
    WEFT_BY_PART(Pack<T>, Inlined<T>::expm1(a.part[k]));
  } else if constexpr (op == Op::Log1p) {
    WEFT_BY_PART(Pack<T>, Inlined<T>::log1p(a.part[k]));
  } else if constexpr (op == Op::Erf) {
    WEFT_BY_PART(Pack<T>, Inlined<T>::erf(a.part[k]));
  } else if constexpr (op == Op::Tanh) {
    WEFT_BY_PART(Pack<T>, Inlined<T>::tanh(a.part[k]));
  } else {
#if WEFT_SIMD_LEVEL > 0
    Pack<T> result = in_domain<op>(a, b);
    if constexpr (constexpr T limit = vector_domain<op, T>(); limit > 0)
      if (const Mask far = compare<Op::Le>(splat(limit), apply<Op::Abs>(a)); any(far)) [[unlikely]]
        result = blend(far, unspill(lanewise::apply<op>(spill(a), spill(b))), result);
    return result;
#else
    return unspill(lanewise::apply<op>(spill(a), spill(b)));
#endif
  }
}
