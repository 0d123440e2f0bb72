#!/usr/bin/env python3
"""check.py [PAGE...]: compiles the C++ in the README and the manual.

A block with a `main` is a program. It runs, and must print the `text` block that follows it, if
one does. A block with an NB_MODULE is compiled alone. A page's other blocks are statements, each
of which sees the names of those before it, those of context.hpp, and a float `alpha`.
"""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```cpp\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
INCLUDE = re.compile(r"^#include.*$", re.MULTILINE)
COMPILER = [os.environ.get("CXX", "c++"), "-std=c++20", "-DWEFT_BASELINE_ONLY", f"-I{ROOT}/include"]


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def flags_for(source):
    flags = []
    for header, package in {"weft/mpi.hpp": "mpi-cxx", "Eigen/": "eigen3"}.items():
        if header in source:
            flags += shlex.split(output_of("pkg-config", "--cflags", "--libs", package))
    if "weft/python.hpp" in source:
        import nanobind

        flags += ["-fvisibility=hidden"]
        flags += [f"-I{nanobind.include_dir()}", f"-I{sysconfig.get_path('include')}"]
    if "cuda/std" in source or "thrust" in source:
        cuda = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")
        flags += ["-isystem", f"{cuda}/cccl", "-isystem", f"{cuda}"]
        if not cuda.exists():
            return None
    return flags


def compile_source(source, *options):
    flags = flags_for(source)
    if flags is None:
        print("  skipped: it needs the CUDA toolkit's headers")
        return
    command = [*COMPILER, "-x", "c++", "-", *options, *flags]
    subprocess.run(command, input=source, check=True, text=True)


def run_program(source, expected):
    with tempfile.TemporaryDirectory() as folder:
        # Lines count from the block's start, as they would for a reader who saves it.
        program = Path(folder, "program")
        compile_source('#line 1 "main.cpp"\n' + source, "-o", program, "-ltbb", "-lsleef", "-ldl")
        printed = subprocess.run(
            [program], cwd=folder, check=True, stdout=subprocess.PIPE, text=True
        ).stdout
    if expected is not None and printed != expected:
        sys.exit(f"The program printed:\n{printed}\nbut the page says:\n{expected}")


def check(page):
    text = page.read_text()
    includes, fragments = [], []
    for block in BLOCK.finditer(text):
        source, expected = block.groups()
        place = f'#line {text.count(chr(10), 0, block.start()) + 2} "{page}"\n'
        if "NB_MODULE" in source or "MPI_Init" in source:
            compile_source(place + source, "-fsyntax-only")
        elif "int main(" in source:
            run_program(source, expected)
        else:
            includes += INCLUDE.findall(source)
            body = re.sub(r"(?m)^constexpr ", "static constexpr ", INCLUDE.sub("", source))
            fragments.append("{\n" + place + body)
    if fragments:
        head = [*includes, f'#include "{ROOT}/tests/manual/context.hpp"']
        head.append(f"namespace {page.stem.replace('-', '_')} {{ void fragments(float alpha) {{\n")
        compile_source(
            "\n".join(head) + "".join(fragments) + "}" * (len(fragments) + 2), "-fsyntax-only"
        )


def main():
    pages = [Path(name) for name in sys.argv[1:]] or [
        ROOT / "README.md",
        *sorted(ROOT.glob("docs/*.md")),
    ]
    for page in pages:
        print(page.name, flush=True)
        try:
            check(page)
        except subprocess.CalledProcessError as failure:
            sys.exit(f"{page}: {failure.cmd[0]} failed")


if __name__ == "__main__":
    main()
