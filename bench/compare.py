"""Run Weft, its peers and the machine's roofs, and print them as one table.

The Python peers are those that the interpreter named by WEFT_PYTHON can import.
Exits with 1 if any result was wrong or any program failed.
"""

import argparse
import csv
import os
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

PYTHON_DRIVER = Path(__file__).parent / "python" / "peers.py"
PYTHON_PEERS = ("numba", "jax", "torch", "numpy")
# Each succeeds only if the peer can use a GPU.
GPU_PROBES = {
    "jax": "import jax; jax.devices('cuda')",
    "torch": "import torch; torch.zeros(1, device='cuda')",
}
TITLES = {
    "weft": "Weft",
    "weft_gpu": "Weft",
    "cub": "CUB",
    "thrust": "Thrust",
    "baseline": "Baseline",
    "cpp": "C++",
    "numba": "Numba",
    "jax": "JAX",
    "torch": "PyTorch",
    "numpy": "NumPy",
}

Record = dict[str, str]  # One TSV row, by column name.
Command = Sequence[str | Path]


def is_roof(workload: str) -> bool:
    return workload.startswith("roof_")


@dataclass
class Results:
    weft: str  # Its name as a peer.
    rows: dict[str, dict[str, Record]] = field(default_factory=dict)  # By workload, then peer.
    ok: bool = True

    def collect(self, command: Command) -> None:
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            for record in csv.DictReader(process.stdout or (), delimiter="\t"):
                self.rows.setdefault(record["workload"], {})[record["peer"]] = record
                progress(f"{record['workload']}, {record['peer']}")
        progress("")
        if process.returncode != 0:
            self.ok = False
            print(*command, f"ended with status {process.returncode}", file=sys.stderr)

    def milliseconds(self, workload: str, peer: str) -> float | None:
        record = self.rows[workload].get(peer)
        if record is None or record["status"] != "ok":
            return None
        return max(float(record["median_ms"]), 1e-4)  # A small row can round to 0.

    def speedup(self, workload: str, peers: Sequence[str]) -> float | None:
        """How many times faster Weft is than the fastest of `peers`."""
        weft = self.milliseconds(workload, self.weft)
        times = [time for peer in peers if (time := self.milliseconds(workload, peer))]
        return min(times) / weft if weft and times else None


def progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def families(command: Command) -> dict[str, str]:
    """Each workload that a program has, with its family."""
    listing = subprocess.run([*command, "--list"], capture_output=True, text=True, check=True)
    records = csv.DictReader(listing.stdout.splitlines(), delimiter="\t")
    return {record["workload"]: record["family"] for record in records}


def can_run(python: str, code: str) -> bool:
    try:
        return subprocess.run([python, "-c", code], capture_output=True).returncode == 0
    except OSError:
        return False


def find_python_peers(python: str, probes: dict[str, str]) -> list[str]:
    # The references need SciPy, and NumPy 2.1 for cumulative_sum.
    found = []
    if can_run(python, "import scipy; from numpy import cumulative_sum"):
        found = [peer for peer, code in probes.items() if can_run(python, code)]
    if missing := [TITLES[peer] for peer in probes if peer not in found]:
        advice = "see bench/workloads.md"
        print(f"Skipping {', '.join(missing)}: not usable in {python}; {advice}", file=sys.stderr)
    return found


def time_cell(results: Results, workload: str, peer: str) -> str:
    if (time := results.milliseconds(workload, peer)) is not None:
        return f"{time:.3f}" if time < 1 else f"{time:.1f}"
    return results.rows[workload].get(peer, {}).get("status", "")


def ratio_cell(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}x"


def mean_speedup(results: Results, peers: Sequence[str]) -> float | None:
    ratios = [ratio for name in results.rows if (ratio := results.speedup(name, peers))]
    return statistics.geometric_mean(ratios) if ratios else None


def print_markdown(table: list[list[str]]) -> None:
    """The first and last columns hold text, and the rest numbers."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    numeric = range(1, len(widths) - 1)
    rule = ["-" * (w - 1) + (":" if i in numeric else "-") for i, w in enumerate(widths)]
    for row in (table[0], rule, *table[1:]):
        cells = [
            c.rjust(widths[i]) if i in numeric else c.ljust(widths[i]) for i, c in enumerate(row)
        ]
        print(f"| {' | '.join(cells)} |")


def print_report(results: Results, peers: Sequence[str]) -> None:
    columns = [results.weft, *peers]
    table = [["Workload", *(TITLES[column] for column in columns), "Speed-up", "Weft's plan"]]
    roofs: list[str] = []
    for workload, records in results.rows.items():
        if is_roof(workload):
            roofs.extend(f"{workload}: {each['notes'].split(';')[0]}" for each in records.values())
            continue
        times = [time_cell(results, workload, column) for column in columns]
        plan = records.get(results.weft, {}).get("notes", "")
        table.append([workload, *times, ratio_cell(results.speedup(workload, peers)), plan])
    means = [ratio_cell(mean_speedup(results, [peer])) for peer in peers]
    overall = mean_speedup(results, [peer for peer in peers if peer != "baseline"])
    table.append(["geometric mean", "", *means, ratio_cell(overall), ""])

    print("Median milliseconds. Speed-up is the fastest peer's time over Weft's. The last row")
    print("gives Weft's mean speed-up over each peer, and over the fastest of every row.\n")
    print_markdown(table)
    print("", *roofs, sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    # The folder of the CPU's programs, or the script that starts those of the GPU bundle.
    parser.add_argument("--programs", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--launcher", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--small", action="store_true", help="tiny sizes, for checking results")
    parser.add_argument("--only", help="workloads or families, such as sort,histogram")
    arguments = parser.parse_args()
    size = ["--small"] if arguments.small else []
    only = set(arguments.only.split(",")) if arguments.only else set()

    python = os.environ.get("WEFT_PYTHON", "python3")
    python_driver = [python, "-B", str(PYTHON_DRIVER)]
    if launcher := arguments.launcher:
        results, cpp_peers = Results("weft_gpu"), ["cub", "thrust"]
        names = [n for n in ("gpu_bench", "gpu_peers") if (launcher.parent / "bin" / n).exists()]
        programs = [[launcher, name] for name in names]
        python_peers = find_python_peers(python, GPU_PROBES)
        python_driver.append("--gpu")
    else:
        results, cpp_peers = Results("weft"), ["cpp"]
        programs = [[arguments.programs / name] for name in ("bench_weft", "bench_peers")]
        python_peers = find_python_peers(python, {peer: f"import {peer}" for peer in PYTHON_PEERS})
    in_python = families(python_driver) if python_peers else {}
    in_cpp = {name: family for each in programs for name, family in families(each).items()}
    known = in_cpp | in_python
    if unknown := only - {*known, *known.values()}:
        parser.error(f"no available program has {', '.join(sorted(unknown))}")

    def selected(workloads: dict[str, str]) -> list[str]:
        return [w for w in workloads if not only or is_roof(w) or only & {w, workloads[w]}]

    # Weft and the C++ peer take turns, because a shared machine's speed drifts.
    for workload in selected(in_cpp):
        for program in programs:
            results.collect([*program, *size, "--only", workload])
    if names := selected(in_python):
        choice = ["--only", ",".join(names), "--peers", ",".join(python_peers)]
        results.collect([*python_driver, *size, *choice])
    peers = [*cpp_peers, *python_peers]
    if launcher and not only:
        results.collect([launcher, "gpu_goals", *size])
        peers.append("baseline")

    print_report(results, peers)
    return 0 if results.ok else 1


if __name__ == "__main__":
    sys.exit(main())
