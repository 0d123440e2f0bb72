#pragma once

// All of Weft for the CPU. <weft/gpu.hpp> adds the GPU.

#include <weft/ad/dual.hpp>
#include <weft/lang/builders.hpp>
#include <weft/lang/control.hpp>
#include <weft/lang/derivatives.hpp>
#include <weft/lang/fn.hpp>
#include <weft/lang/math.hpp>
#include <weft/lang/parallel.hpp>
#include <weft/lang/structs.hpp>
#include <weft/lang/views.hpp>
#include <weft/lib/random.hpp>
#include <weft/lib/reductions.hpp>
#include <weft/lib/sort.hpp>
#include <weft/run/reference.hpp>
