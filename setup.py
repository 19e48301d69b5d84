"""Compiles the kernel with mypyc. Where that cannot be done, the same sources are installed to run interpreted."""

import os
import runpy
from pathlib import Path

from mypyc.build import mypycify
from setuptools import setup
from setuptools.command.build_ext import build_ext

compilation = runpy.run_path("simkit/compilation.py")
FLAGS = [
    "-Wno-error",
    "-ffp-contract=off",  # a fused multiply-add rounds once where Python rounds twice, so a seed would give another run
    "-fno-plt",
    # mypyc's code for errors makes even a one-line method look too long to inline.
    "--param=max-inline-insns-auto=100",
    "--param=inline-unit-growth=60",
]


class BuildKernel(build_ext):
    def run(self) -> None:
        for folder in ("simkit", f"{self.build_lib}/simkit"):
            for old in Path(folder).glob("_kernel_*"):
                old.unlink()
        super().run()

    def build_extensions(self) -> None:
        if self.compiler.compiler_type != "msvc":
            for extension in self.extensions:
                extension.extra_compile_args = [*extension.extra_compile_args, *FLAGS]
        self.parallel = self.parallel or os.cpu_count()
        super().build_extensions()


def extensions() -> list:
    if os.environ.get("SIMKIT_INTERPRETED"):
        return []
    # What is not compiled is not followed, so the build needs none of the libraries that simkit runs on.
    options = ["--config-file=", "--follow-imports=skip", "--ignore-missing-imports", "--cache-dir=build/mypy"]
    found = []
    for name, files in compilation["libraries"]().items():
        arguments = [*options, *map(os.path.relpath, files)]
        found += mypycify(
            arguments, opt_level="2", debug_level="0", group_name=f"simkit.{name}", target_dir=f"build/{name}"
        )
    for extension in found:
        extension.optional = True
    return sorted(found, key=lambda extension: not extension.name.endswith("__mypyc"))  # the long jobs first


setup(ext_modules=extensions(), cmdclass={"build_ext": BuildKernel})
