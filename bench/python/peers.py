"""Time the workloads of ../workloads.md in NumPy/SciPy, JAX, PyTorch and Numba.

Prints one TSV row per workload and peer: the fastest correct variant, with the
others in the last column. compile_ms is the first call's excess over the
median, from a cold cache. Exits with 1 if any variant was wrong or raised.
"""

import argparse
import importlib
import multiprocessing
import os
import pickle
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf, nan
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

import numpy as np

from common import Variant
from workloads import WORKLOADS, Problem, Workload

PEERS = ("numpy", "jax", "torch", "numba")
DIFFERENTIATING_PEERS = ("jax", "torch")
HEADER = "workload\tpeer\tmedian_ms\tmin_ms\truns\tcompile_ms\terror\tstatus\tvariant\tnotes"
STARTUP_CAP_S = 120.0

# The peers allocate their outputs on every call. These settings make glibc
# reuse freed memory and back it with huge pages, so that a row measures the
# kernel rather than page faults, as a C++ row does.
MALLOC_TUNABLES = ":".join(
    f"glibc.malloc.{setting}"
    for setting in ("hugetlb=1", "arena_max=1", "mmap_max=0", f"trim_threshold={2**32}")
)


@dataclass(frozen=True)
class Job:
    kernel: str
    gradient: bool
    problem_file: Path


@dataclass(frozen=True)
class Result:
    variant: str
    status: str  # ok, wrong, failed or timeout
    median_ms: float = nan
    min_ms: float = nan
    runs: int = 0
    compile_ms: float = nan
    error: float = nan

    def summary(self) -> str:
        outcome = f"{self.median_ms:.3f} ms" if self.status == "ok" else self.status
        return f"{self.variant}: {outcome}"


def measure(variant: Variant, problem: Problem, best_ms: float) -> Result:
    """Check the first call, then time warm ones; give up early on a clear loser."""
    start = time.perf_counter()
    result = variant.run()
    first_ms = 1e3 * (time.perf_counter() - start)
    result = variant.finish(result)
    outputs = result if isinstance(result, tuple) else (result,)
    error = problem.error([np.asarray(output) for output in outputs])
    del result, outputs

    times: list[float] = []
    while True:
        start = time.perf_counter()
        variant.run()
        times.append(1e3 * (time.perf_counter() - start))
        runs, total = len(times), sum(times)
        median = statistics.median(times)
        enough = (runs >= 7 and total > 300) or (runs >= 3 and total > 1000)
        steady = median < 1.25 * min(times)  # Early runs may still be growing the heap.
        losing = total > 200 and min(times) > 2 * best_ms
        if (enough and steady) or losing or runs >= 101 or total > 5000:
            break
    status = "ok" if error <= problem.tolerance else "wrong"
    return Result(variant.label, status, median, min(times), runs, max(first_ms - median, 0), error)


def serve(peer: str, pipe: Connection) -> None:
    """Answer each Job with a label and a Result per variant, and then None."""
    os.setpgid(0, 0)  # Lets the driver end this worker together with its compilers.
    os.dup2(2, 1)  # Keeps library chatter out of the TSV.
    module = importlib.import_module(f"peer_{peer}")
    pipe.send(None)
    while True:
        job: Job = pipe.recv()
        problem: Problem = pickle.loads(job.problem_file.read_bytes())
        variants = module.gradient_variants if job.gradient else module.variants
        best_ms = inf
        for variant in variants(job.kernel, problem.inputs):
            pipe.send(variant.label)
            try:
                result = measure(variant, problem, best_ms)
            except Exception as failure:
                print(f"{job.kernel}, {peer}, {variant.label}: {failure!r:.500}", file=sys.stderr)
                result = Result(variant.label, "failed")
            if result.status == "ok":
                best_ms = min(best_ms, result.median_ms)
            pipe.send(result)
        pipe.send(None)


class Worker:
    """One peer's process, suspended between jobs so that its threads cannot spin."""

    def __init__(self, peer: str) -> None:
        self._peer = peer
        self._process: BaseProcess | None = None

    def run(self, job: Job, cap_s: float) -> list[Result]:
        results: list[Result] = []
        label = "setup"
        try:
            if self._process is None:
                self._start()
            self._signal(signal.SIGCONT)
            self._pipe.send(job)
            while (message := self._receive(cap_s)) is not None:
                if isinstance(message, Result):
                    results.append(message)
                    label = "setup"
                else:
                    label = message
            self._signal(signal.SIGSTOP)
        except (EOFError, OSError) as failure:
            timed_out = isinstance(failure, TimeoutError)
            results.append(Result(label, "timeout" if timed_out else "failed"))
            self.close()
        return results

    def close(self) -> None:
        if self._process is not None:
            self._signal(signal.SIGKILL)
            self._process.kill()
            self._process.join()
            self._process = None

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=serve, args=(self._peer, far_end))
        self._process.start()
        far_end.close()
        self._receive(STARTUP_CAP_S)

    def _receive(self, cap_s: float) -> Result | str | None:
        if not self._pipe.poll(cap_s):
            raise TimeoutError
        message: Result | str | None = self._pipe.recv()
        return message

    def _signal(self, number: int) -> None:
        if self._process is not None and self._process.pid is not None:
            with suppress(ProcessLookupError):  # It has exited, or has yet to form its group.
                os.killpg(self._process.pid, number)


def cases(workload: Workload, small: bool) -> Iterator[tuple[str, bool, Problem]]:
    """Each row's name, whether it is a gradient, and its problem."""
    problem = workload.problem(small)
    if workload.differentiated:
        yield f"{workload.name}.objective", False, replace(problem, expected=problem.expected[:1])
        yield f"{workload.name}.gradient", True, replace(problem, expected=problem.expected[1:])
    else:
        yield workload.name, False, problem


def report(name: str, peer: str, results: list[Result]) -> None:
    best, *rest = sorted(results, key=lambda r: r.median_ms if r.status == "ok" else inf)
    times = f"{best.median_ms:.4f}\t{best.min_ms:.4f}\t{best.runs}\t{best.compile_ms:.0f}"
    notes = "; ".join(result.summary() for result in rest)
    fields = (name, peer, times, f"{best.error:.1e}", best.status, best.variant, notes)
    print(*fields, sep="\t", flush=True)


def parse_arguments() -> argparse.Namespace:
    def names(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="tiny sizes, for checking results")
    parser.add_argument(
        "--list", action="store_true", help="print the workloads and their families"
    )
    parser.add_argument("--only", type=names, help="workloads or families, such as sort,gmm")
    parser.add_argument("--peers", type=names, default=PEERS, help=",".join(PEERS))
    parser.add_argument("--cap", type=float, default=30, help="seconds allowed per variant")
    parser.add_argument("--gpu", action="store_true", help="run JAX and PyTorch through CUDA")
    parser.add_argument("--stock-malloc", action="store_true", help="leave glibc malloc untuned")
    arguments = parser.parse_args()
    known = {name for workload in WORKLOADS for name in (workload.name, workload.kernel)}
    if unknown := (set(arguments.only or ()) - known) | (set(arguments.peers) - set(PEERS)):
        parser.error(f"unknown workload or peer: {', '.join(sorted(unknown))}")
    return arguments


def configure_workers(scratch: Path, stock_malloc: bool, gpu: bool) -> None:
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    os.environ["JAX_PLATFORMS"] = "cuda" if gpu else "cpu"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # The other peers need memory too.
    os.environ["WEFT_PEERS_ON_GPU"] = str(int(gpu))
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(scratch / "inductor"))
    # conda-forge's PyTorch keeps Sleef in a library of its own, which Inductor's kernels
    # then fail to find; Inductor reacts by silently generating scalar code.
    if (sleef := Path(sys.prefix, "lib", "libsleef.so")).exists():
        os.environ["LD_PRELOAD"] = f"{sleef} {os.environ.get('LD_PRELOAD', '')}".strip()
    if not stock_malloc:
        os.environ["GLIBC_TUNABLES"] = MALLOC_TUNABLES


def main() -> int:
    arguments = parse_arguments()
    if arguments.list:
        print("workload\tfamily", *(f"{w.name}\t{w.kernel}" for w in WORKLOADS), sep="\n")
        return 0
    workers = {peer: Worker(peer) for peer in arguments.peers}
    statuses: set[str] = set()
    print(HEADER, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        configure_workers(Path(scratch), arguments.stock_malloc, arguments.gpu)
        problem_file = Path(scratch) / "problem.pickle"
        try:
            for workload in WORKLOADS:
                able = DIFFERENTIATING_PEERS if workload.differentiated else PEERS
                peers = [peer for peer in workers if peer in able]
                wanted = not arguments.only or {workload.name, workload.kernel} & {*arguments.only}
                if not (peers and wanted):
                    continue
                for name, gradient, problem in cases(workload, arguments.small):
                    with problem_file.open("wb") as file:
                        pickle.dump(problem, file, pickle.HIGHEST_PROTOCOL)
                    job = Job(workload.kernel, gradient, problem_file)
                    for peer in peers:
                        results = workers[peer].run(job, arguments.cap)
                        statuses.update(result.status for result in results)
                        report(name, peer, results)
                    problem_file.unlink()
        finally:
            for worker in workers.values():
                worker.close()
    return 1 if statuses & {"wrong", "failed"} else 0


if __name__ == "__main__":
    sys.exit(main())
