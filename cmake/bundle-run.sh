#!/usr/bin/env bash
# Runs Weft's GPU tests and benchmarks. Needs an x86-64 Linux machine with an NVIDIA driver and
# the CUDA toolkit, for NVRTC.
#
#   ./run                    every program in bin/
#   ./run NAME [ARGUMENTS]   one of them
set -uo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
toolkit=${CUDA_HOME:-/usr/local/cuda}
export LD_LIBRARY_PATH="$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:$toolkit/lib64:$toolkit/lib"

# The driver suits the machine's own C library, so the bundled one is only for older machines.
launch() {
  local program=$here/bin/$1
  shift
  if [[ $(LC_ALL=C ldd "$program" 2>&1) == *"not found"* ]]; then
    "$here/glibc/ld-linux-x86-64.so.2" --library-path "$here/glibc:$LD_LIBRARY_PATH" "$program" "$@"
  else
    "$program" "$@"
  fi
}

if (($#)); then
  launch "$@"
  exit
fi

status=0
for name in gpu_tests language_tests nested_tests ad_tests gpu_bench; do
  echo "== $name"
  SECONDS=0
  if launch "$name"; then
    echo "== $name passed in $SECONDS s"
  else
    echo "== $name FAILED after $SECONDS s"
    status=1
  fi
done
exit "$status"
