#!/usr/bin/env bash
# Runs Weft's GPU tests and benchmarks. Needs an x86-64 Linux machine with an NVIDIA driver, the CUDA
# toolkit for NVRTC, and Python 3.10 for the table.
#
#   ./run                              the tests, then the table
#   ./run table [--small] [--only A,B] the benchmarks; WEFT_PYTHON names a Python with JAX or PyTorch
#   ./run sanitize                     gpu_tests under compute-sanitizer's memcheck and racecheck
#   ./run NAME [ARGUMENTS]             one program of bin/
set -uo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
toolkit=${CUDA_HOME:-/usr/local/cuda}

# Sets `command`. The driver suits the machine's own C library, so the bundled one is only for older
# machines.
prepare() {
  local program=$here/bin/$1
  export LD_LIBRARY_PATH="$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:$toolkit/lib64:$toolkit/lib"
  command=("$program")
  if [[ $(LC_ALL=C ldd "$program" 2>&1) == *"not found"* ]]; then
    command=("$here/glibc/ld-linux-x86-64.so.2" --library-path "$here/glibc:$LD_LIBRARY_PATH" "$program")
  fi
}

case ${1:-} in
  table) exec python3 -B "$here/bench/compare.py" --launcher "$here/run" "${@:2}" ;;
  sanitize)
    prepare gpu_tests
    export WEFT_TEST_GPU=CUDA PATH=$PATH:$toolkit/bin
    # Weft asks the driver about ordinary pointers and for too much memory, both on purpose.
    for tool in memcheck racecheck; do
      compute-sanitizer --tool "$tool" --report-api-errors no --error-exitcode 1 \
        "${command[@]}" '[simulated]' || exit
    done
    exit
    ;;
  ?*)
    prepare "$1"
    exec "${command[@]}" "${@:2}"
    ;;
esac

status=0
for name in gpu_tests language_tests interface_tests nested_tests ad_tests table; do
  echo "== $name"
  SECONDS=0
  if "$here/run" "$name"; then
    echo "== $name passed in $SECONDS s"
  else
    echo "== $name FAILED after $SECONDS s"
    status=1
  fi
done
exit "$status"
