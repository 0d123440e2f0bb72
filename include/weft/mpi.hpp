#pragma once

// Weft on several machines: arrays that are distributed over the ranks of an MPI communicator.
// Link MPI too. docs/mpi.md is the manual.

// clang-format off: in this order, an error shows a shorter chain of includes.
#include <weft/weft.hpp>
#include <weft/mpi/driver.hpp>
// clang-format on
