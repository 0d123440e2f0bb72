// Expands a listing into C++, an instruction at a time. Everything inlines into one function per
// task, whose variables the compiler then keeps in registers.

template <int Bank>
struct BankType {
  using type = std::conditional_t<(Bank < 12), CppType<Bank % 12>, PackOf<CppType<Bank % 12>>>;
};
template <>
struct BankType<0> {
  using type = All;
};

template <int Bank, int Count>
struct Variables {
  typename BankType<Bank>::type at[Count];
};
template <int Bank>
struct Variables<Bank, 0> {};

template <class Banks, int... Counts>
struct BankSet;
template <int... Bank, int... Counts>
struct BankSet<std::integer_sequence<int, Bank...>, Counts...> : Variables<Bank, Counts>... {};

WEFT_INLINE All mask_from(All all) { return all; }
WEFT_INLINE Mask mask_from(Mask m) { return m; }
WEFT_INLINE Mask mask_from(bool on) { return pack_of(on); }

template <Op op, class R, class A, class B, class C>
WEFT_INLINE void on_scalars(R& r, A a, B b, C c) {
  if constexpr (op == Op::Select)
    r = a ? b : c;
  else if constexpr (op == Op::Cast)
    r = ir::convert<R>(a);
  else if constexpr (op == Op::Bitcast)
    r = __builtin_bit_cast(R, a);
  else if constexpr (op == Op::FromHalf)
    r = from_half(a);
  else if constexpr (op == Op::ToHalf)
    r = to_half(a);
  else if constexpr (op == Op::Mul && std::is_floating_point_v<A>)
    r = unfused(a * b);
  else if constexpr (std::is_same_v<B, All>)
    r = operation<op>(a);
  else if constexpr (std::is_same_v<C, All>)
    r = operation<op>(a, b);
  else
    r = operation<op>(a, b, c);
}

template <Op op, class T, class R, class A, class B, class C>
WEFT_INLINE void on_packs(R& r, A a, B b, C c) {
  if constexpr (op == Op::Select)
    r = blend(pack_of(a), pack_of(b), pack_of(c));
  else if constexpr (op == Op::Cast)
    r = convert<T>(a);
  else if constexpr (op == Op::Bitcast)
    r = wrapped(bits_as<T>(a));
  else if constexpr (op == Op::FromHalf || op == Op::ToHalf)
    r = convert_half(a);
  else if constexpr (op == Op::Within)
    r = compare<Op::Lt>(bits_as<std::uint64_t>(pack_of(a)), bits_as<std::uint64_t>(pack_of(b)));
  else if constexpr (is_comparison(op))
    r = compare<op>(pack_of(a), pack_of(b));
  else if constexpr (std::is_same_v<B, All>)
    r = apply<op>(a);
  else if constexpr (std::is_same_v<C, All>)
    r = apply<op>(pack_of(a), pack_of(b));
  else
    r = apply<op>(pack_of(a), pack_of(b), pack_of(c));
}

template <Form form, class T, class R, class A, class B, class C>
WEFT_INLINE void across_lanes(R& r, A a, B b, C c) {
  constexpr Code code = form.code;
  if constexpr (code == Code::Iota)
    r = iota<T>();
  else if constexpr (code == Code::FirstLanes)
    r = first_lanes(a);
  else if constexpr (code == Code::Any)
    r = any(a);
  else if constexpr (code == Code::CountLanes)
    r = __builtin_popcount(bits_of(pack_of(a)));
  else if constexpr (code == Code::Lane)
    r = lane_of(a, b);
  else if constexpr (code == Code::FirstActive)
    r = lane_of(a, __builtin_ctz(bits_of(pack_of(b)) | 1U << (lanes - 1)));
  else if constexpr (code == Code::CompareUnder)
    r = compare<static_cast<Op>(form.detail)>(pack_of(a), pack_of(b), c);
  else if constexpr (code == Code::Quotient)
    r = {{a.part[0] / T{form.detail}}};
  else if constexpr (code == Code::Limit)
    r = limit<static_cast<Op>(form.detail)>(a, pack_of(b));
  else
    r = shuffle<static_cast<Pattern>(form.detail & 255), (form.detail >> 8)>(pack_of(a),
                                                                             pack_of(b));
}

template <Form form, class T, class R, class B, class C>
WEFT_INLINE void read_memory(R& r, std::int64_t address, B b, C c) {
  constexpr Code code = form.code;
  const T* const from = pointer<T>(address);
  if constexpr (code == Code::Load)
    r = *from;
  else if constexpr (code == Code::LoadLanes)
    r = load(from, mask_from(b));
  else if constexpr (code == Code::LoadStrided)
    r = load_strided<form.detail>(from, b, mask_from(c));
  else if constexpr (form.detail != 0)
    r = gather_near(from, b, mask_from(c));
  else
    r = gather(from, b, mask_from(c));
}

template <Form form, class X, class C, class D>
WEFT_INLINE void write_memory(std::int64_t address, X x, C c, D d) {
  constexpr Code code = form.code;
  using T = CppType<form.banks[2] % 12>;
  T* const to = pointer<T>(address);
  if constexpr (code == Code::Store)
    *to = x;
  else if constexpr (code == Code::StoreLanes)
    store(to, pack_of(x), mask_from(c));
  else if constexpr (code == Code::Stream)
    stream(to, pack_of(x), c, mask_from(d));
  else if constexpr (code == Code::StoreStrided)
    store_strided(to, pack_of(x), c, mask_from(d));
  else if constexpr (code == Code::Scatter)
    scatter<static_cast<Op>(form.detail)>(to, x, pack_of(c), mask_from(d));
  else if constexpr (code == Code::ScatterFrom)
    scatter<static_cast<Op>(form.detail & 255)>(
        to, x, pointer<const CppType<(form.detail >> 8)>>(c), mask_from(d));
  else
    compress(to, pack_of(x), pack_of(c));
}

WEFT_INLINE void run_step(const Surroundings& s, Id step, Function kernel) {
  if (s.context.timer) [[unlikely]]
    s.context.timer->time(step, kernel, s.scratch, s.context);
  else
    kernel(s.scratch, s.context);
}

template <bool Indices, class T>
void sort_step(Word* words, const Context& context) {
  sort<Indices>(pointer<T>(words[0]), pointer<void>(words[1]), words[2], context.threaded);
}

template <Form form, class R, class A>
WEFT_INLINE void with_surroundings(const Surroundings& s, Word imm, R& r, A a) {
  constexpr Code code = form.code;
  const int low = static_cast<int>(imm & 0xffff);
  const int high = static_cast<int>(imm >> 16);
  if constexpr (code == Code::Put)
    s.frame[low] = to_word(a);
  else if constexpr (code == Code::Pass)
    s.scratch[low] = to_word(a);
  else if constexpr (code == Code::Back)
    r = from_word<R>(s.scratch[low]);
  else if constexpr (code == Code::Reserve)
    r = reinterpret_cast<Word>(s.slots[low].reserve(bytes_needed(s.scratch)));
  else if constexpr (code == Code::Claim)
    r = reinterpret_cast<Word>(claim(s.context, high, s.slots[low], s.scratch));
  else if constexpr (code == Code::SwapSlots)
    s.slots[low] = std::move(s.slots[high]);
  else if constexpr (code == Code::Release)
    s.slots[low].release();
  else if constexpr (code == Code::Shape)
    s.context.call->results[low].shape[high] = to_word(a);
  else if constexpr (code == Code::Yield)
    s.context.call->results[high].buffer = std::move(s.slots[low]);
  else if constexpr (code == Code::Fail)
    run::raise(s.context.failures[low], s.context.call->site, s.scratch, high);
  else if constexpr (code == Code::HostCall)
    r = from_word<R>(s.context.failures[imm].function(s.scratch));
  else if constexpr (code == Code::Sort)
    run_step(s, static_cast<Id>(s.scratch[3]), sort_step<(form.detail != 0), A>);
  else if constexpr (code == Code::Copy)
    copy_nest<A>(s.scratch, s.context.threaded);
  else if constexpr (code == Code::Skew)
    s.context.skew->announce(s.scratch[0], s.scratch[1], s.scratch[2], s.scratch[3] != 0);
  else
    transfer<code>(pointer<A>(s.scratch[0]), pointer<A>(s.scratch[1]), s.scratch[2], s.scratch[3],
                   s.scratch[4], s.scratch[5], s.scratch[6], s.scratch[7]);
}

struct Plain {
  /// One instantiation serves every instruction of a form, in every program.
  template <Form form, class R, class A, class B, class C, class D>
  WEFT_INLINE static void execute(void* /*variables*/, const Surroundings& s, Word imm, R& r, A& a,
                                  const B& b, const C& c, const D& d) {
    using T = CppType<form.banks[0] % 12>;
    if constexpr (is_scalar_op(form.op) && form.banks[0] < 12)
      on_scalars<form.op>(r, a, b, c);
    else if constexpr (is_scalar_op(form.op))
      on_packs<form.op, T>(r, a, b, c);
    else if constexpr (form.op == Op::Const)
      r = from_word<T>(imm);
    else if constexpr (form.op == Op::Input)
      r = from_word<T>(s.frame[imm]);
    else if constexpr (form.op == Op::Set && Scalar<A>)
      a = b;
    else if constexpr (form.op == Op::Set)
      a = pack_of(b);
    else if constexpr (form.op != Op::Effect && Scalar<R>)
      r = a;
    else if constexpr (form.op != Op::Effect)
      r = pack_of(a);
    else if constexpr (form.code < Code::Load)
      across_lanes<form, T>(r, a, b, c);
    else if constexpr (form.code < Code::Store)
      read_memory<form, T>(r, a, b, c);
    else if constexpr (form.code < Code::Prefetch)
      write_memory<form>(a, b, c, d);
    else if constexpr (form.code == Code::FillWindow)
      fill_window(pointer<A>(s.scratch[0]), pointer<A>(s.scratch[1]), s.scratch[2],
                  pointer<B>(s.scratch[3]), s.scratch[4]);
    else if constexpr (form.code == Code::Prefetch)
      __builtin_prefetch(pointer<char>(a), 0, 2);
    else
      with_surroundings<form>(s, imm, r, a);
  }
};

template <const auto& plan, Task task>
WEFT_OPTIMISED void function(Word* frame, const Context& context);

template <const auto& plan, Id loop, Mode mode, Task::Role role, bool Needed>
constexpr Function function_if() {
  if constexpr (Needed)
    return function<plan, Task{loop, mode, role}>;
  else
    return nullptr;
}

template <const auto& plan, Id loop, Mode mode,
          class Each = std::make_index_sequence<interface_of<plan, loop>.bin_count>>
struct KernelFor;

template <const auto& plan, Id loop, Mode mode, std::size_t... K>
struct KernelFor<plan, loop, mode, std::index_sequence<K...>> {
  static constexpr Interface face = interface_of<plan, loop>;
  template <std::size_t J>
  using Cell = CppType<static_cast<int>(stored_type(face.bins[J].type))>;
  static constexpr Bins bins[] = {
      {face.bins[K].word, sizeof(Cell<K>), fill_neutral<face.bins[K].op, Cell<K>>,
       merge_cells<face.bins[K].op, Cell<K>>}...,
      {}};
  static constexpr bool chained = face.sharing == Sharing::Chain;
  static constexpr Kernel kernel{
      face.sharing,
      face.exact,
      face.words,
      face.scanned,
      face.folded,
      face.bytes_read,
      function<plan, Task{loop, mode, Task::Role::Body}>,
      function_if<plan, loop, mode, Task::Role::Summary, chained>(),
      function_if<plan, loop, Mode::Scalar, Task::Role::JoinScans, chained>(),
      function_if<plan, loop, Mode::Scalar, Task::Role::JoinFolds,
                  (face.folded > 0 && face.sharing < Sharing::Owners)>(),
      face.bin_count,
      bins};
};

template <const auto& plan, Id loop, Mode mode>
WEFT_INLINE void launch(const Surroundings& s) {
  if constexpr (is_skewed(plan.graph(), loop))
    if (s.context.skew->queue(function<plan, Task{loop, mode, Task::Role::Body}>, mode, s.frame,
                              interface_of<plan, loop>.words, s.context))
      return;
  if constexpr (interface_of<plan, loop>.sharing != Sharing::Serial)
    if (!is_small(s.frame)) {
      Dispatch(KernelFor<plan, loop, mode>::kernel, s.frame, s.context).run();
      return;
    }
  function<plan, Task{loop, mode, Task::Role::Body}>(s.frame, s.context);
}

template <const auto& plan, Task task>
struct Expansion {
  static constexpr const auto& listing = listing_of<plan, task, isa>;

  template <int... Bank>
  static auto banks(std::integer_sequence<int, Bank...> each)
      -> BankSet<decltype(each), (Bank == 0 ? 1 : listing.banks[Bank])...>;
  using Set = decltype(banks(std::make_integer_sequence<int, bank_count>{}));
  template <int Bank>
  using In = Variables<Bank, Bank == 0 ? 1 : listing.banks[Bank]>;

  static constexpr bool holds(bool going) { return going; }
  static constexpr bool holds(All /*always*/) { return true; }

  // GCC copies and optimises a body again at each level of calls, so there is one for each region
  // and none for a plain instruction.
  template <int K, Instruction... I>
  struct Region;

  // GCC 16 takes no reference, such as `listing`, as a template argument.
  template <int K>
  static constexpr Children<child_count(listing, K)> children =
      children_of<listing_of<plan, task, isa>, K>;

  template <int K, int... J>
  static auto region(std::integer_sequence<int, J...> /*children*/)
      -> Region<K, listing.code[children<K>.at[J]]...>;

  template <int K, class = void>
  struct Runner : decltype(region<K>(std::make_integer_sequence<int, child_count(listing, K)>{})) {
  };
  template <class Void>
  struct Runner<plain, Void> : Plain {};

  template <int K, Instruction... I>
  struct Region {
#define WEFT_VARIABLE(k) \
  static_cast<In<I.form.banks[k]>&>(v).at[std::integral_constant<int, I.numbers[k]>::value]
// A list, since Clang limits the length of a fold.
#define WEFT_BODY                                                                      \
  [[maybe_unused]] const int order[] = {                                               \
      0, (Runner<I.position>::template execute<I.form>(                                \
              &v, s, std::integral_constant<Word, I.imm>::value, WEFT_VARIABLE(0),     \
              WEFT_VARIABLE(1), WEFT_VARIABLE(2), WEFT_VARIABLE(3), WEFT_VARIABLE(4)), \
          0)...}

    template <Form form, class R, class A, class B, class C, class D>
    WEFT_INLINE static void execute(Set* variables, const Surroundings& s, Word /*imm*/, R& r,
                                    const A& a, const B& b, const C&, const D&) {
      constexpr Word imm = listing.code[K].imm;
      [[maybe_unused]] Set& v = *variables;
      if constexpr (form.op == Op::Loop) {
        for (std::int64_t n = 0; n < a && holds(b); ++n) {
          r = n;
          WEFT_BODY;
        }
      } else if constexpr (form.op != Op::Effect) {
        if (holds(a)) {
          WEFT_BODY;
        }
      } else if constexpr (form.code == Code::Launch) {
        launch<plan, task.loop, static_cast<Mode>(imm)>(s);
      } else if constexpr (task.loop == ir::root) {
        run_step(s, imm, function<plan, Task{imm, Mode::Scalar, Task::Role::Choose}>);
      } else {
        function<plan, Task{imm, Mode::Scalar, Task::Role::Choose}>(s.scratch, s.context);
      }
    }
#undef WEFT_BODY
#undef WEFT_VARIABLE
  };
};

template <const auto& plan, Task task>
[[gnu::noinline]] WEFT_OPTIMISED void function(Word* frame, const Context& context) {
  using Code = Expansion<plan, task>;
  constexpr int slot_count = Code::listing.slots;
  constexpr int scratch_count = Code::listing.scratch;
  typename Code::Set variables;
  Word scratch[scratch_count + 1];
  scratch[0] = 0;
  std::array<memory::Buffer, slot_count> slots;
  All nothing;
  Code::template Runner<0>::template execute<Form{Op::Root, {}, 0, {}}>(
      &variables, {frame, scratch, slots.data(), context}, 0, nothing, nothing, nothing, nothing,
      nothing);
}
