#pragma once

// All of Weft for the CPU. <weft/gpu.hpp> adds the GPU.

// Compilers print the chain of includes before an error. Listing the lower layers first keeps it
// short.
// clang-format off
#include <weft/memory/view.hpp>
#include <weft/memory/array.hpp>
#include <weft/run/program.hpp>
#include <weft/lang/value.hpp>
#include <weft/lang/forms.hpp>
#include <weft/lang/expr.hpp>
#include <weft/lang/operands.hpp>
#include <weft/lang/lambdas.hpp>
#include <weft/lang/scalars.hpp>
#include <weft/lang/parallel.hpp>
#include <weft/lang/eval.hpp>
// clang-format on

#include <weft/ad/dual.hpp>
#include <weft/lang/builders.hpp>
#include <weft/lang/control.hpp>
#include <weft/lang/derivatives.hpp>
#include <weft/lang/fn.hpp>
#include <weft/lang/host_call.hpp>
#include <weft/lang/math.hpp>
#include <weft/lang/structs.hpp>
#include <weft/lang/views.hpp>
#include <weft/lib/random.hpp>
#include <weft/lib/reductions.hpp>
#include <weft/lib/sort.hpp>
#include <weft/run/reference.hpp>
