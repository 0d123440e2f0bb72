#!/usr/bin/env python3
"""Measures what Weft costs to build, and prints Markdown tables.

Times are the compiler's CPU seconds, so other load on the machine matters little.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
FURTHER_FUNCTIONS = 4  # In first_weft.cpp.


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: int


@dataclass(frozen=True)
class Compiler:
    command: list[str]
    repeats: int

    def run(self, *arguments: str | Path) -> Cost:
        command = [*self.command, "-std=c++20", f"-I{INCLUDE}", *map(str, arguments)]
        _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
        if status != 0:
            sys.exit(f"failed: {shlex.join(command)}")
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024)

    def cost(self, source: str, *flags: str) -> Cost:
        arguments = ["-O2", *flags, "-c", str(HERE / source), "-o", os.devnull]
        return min(self.run(*arguments) for _ in range(self.repeats))


def small(compiler: Compiler) -> None:
    print("| Flags | oneTBB, s | First program, s | Each further function, s |\n|---|--:|--:|--:|")
    for flags in ([], ["-march=native"]):
        plain = compiler.cost("first_tbb.cpp", *flags).seconds
        first = compiler.cost("first_weft.cpp", *flags).seconds
        more = compiler.cost("first_weft.cpp", "-DFURTHER", *flags).seconds
        each = (more - first) / FURTHER_FUNCTIONS
        print(
            f"| {shlex.join(['-O2', *flags])} | {plain:.2f} | {first:.2f} ({first / plain:.1f}x) "
            f"| {each:.2f} ({each / plain:.2f}x) |"
        )


def growth(compiler: Compiler) -> None:
    print("| Nodes | Seconds | MB |\n|--:|--:|--:|")
    for nodes in (500, 1000, 2000):
        cost = compiler.cost("long_function.cpp", f"-DNODES={nodes}")
        print(f"| {nodes} | {cost.seconds:.1f} | {cost.megabytes} |")


def unoptimised(compiler: Compiler) -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "unoptimised"
        compiler.run("-O0", HERE / "unoptimised.cpp", "-o", program, "-ltbb", "-lsleef")
        print("| At -O0 | Weft, ms | Plain loop, ms |\n|---|--:|--:|", flush=True)
        subprocess.run([program], check=True)


def main() -> None:
    tables: dict[str, Callable[[Compiler], None]] = {
        table.__name__: table for table in (small, growth, unoptimised)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables, help="print one table")
    parser.add_argument("--compiler", default=os.environ.get("CXX", "g++"))
    parser.add_argument("--repeats", type=int, default=3, help="the least time counts")
    options = parser.parse_args()
    for name in [options.only] if options.only else tables:
        tables[name](Compiler(shlex.split(options.compiler), options.repeats))
        print()


if __name__ == "__main__":
    main()
