"""Compile the kernels. Everything else about the package is in pyproject.toml."""

import os
import platform
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = Path("src/huetree/kernels")
# Cython's array-view code, compiled once rather than into every kernel.
SHARED = "huetree.kernels.cython_shared"
# A kernel that gains over 20% from AVX2 has this line. It is compiled twice, and chosen at import.
WIDE_MARK = "# build: avx2"

# "1" checks the indices of array views, and "asan" also builds with AddressSanitizer.
CHECKS = os.environ.get("HUETREE_BOUNDS_CHECKS")
CHECKED = CHECKS in ("1", "asan")
SANITIZER = ["-fsanitize=address"] if CHECKS == "asan" else []
CORES = os.cpu_count() or 1

# No fast-math and no fused multiply-add, so that every build gives the same bytes.
if sys.platform == "win32":
    FLAGS, AVX2_FLAGS = ["/O2", "/fp:precise"], ["/arch:AVX2"]
    HAS_AVX2_BUILD = sysconfig.get_platform() == "win-amd64"
else:
    FLAGS = ["-O1" if CHECKED else "-O3", "-g0", "-ffp-contract=off"]
    FLAGS += ["-fno-math-errno", "-fno-trapping-math", "-fno-wrapv", "-fno-strict-aliasing"]
    if sys.platform == "linux" and "gcc" in os.environ.get("CC", sysconfig.get_config_var("CC")):
        # GCC fuses pairs of inner loops, and then fails to vectorise them.
        FLAGS.append("-fno-loop-unroll-and-jam")
    AVX2_FLAGS = ["-mavx2"]
    HAS_AVX2_BUILD = platform.machine() == "x86_64" and "x86_64" in sysconfig.get_platform()


class BuildKernels(build_ext):
    """Build on all cores, and keep apart the two builds of one source."""

    def finalize_options(self):
        super().finalize_options()
        self.parallel = CORES

    def build_extension(self, extension):
        source = Path(extension.sources[0])
        if ".avx2." in extension.name:
            # In a folder of its own, since MSVC puts the import library beside the object file.
            twin = source.parent / "avx2" / source.name
            twin.parent.mkdir(exist_ok=True)
            if not twin.exists() or twin.stat().st_mtime < source.stat().st_mtime:
                twin.write_bytes(source.read_bytes())
            extension.sources = [twin.as_posix()]
        super().build_extension(extension)

    def copy_extensions_to_source(self):
        for extension in self.extensions:
            Path("src", *extension.name.split(".")[:-1]).mkdir(parents=True, exist_ok=True)
        super().copy_extensions_to_source()


def extensions():
    sources = {
        ".".join(path.relative_to(KERNELS).with_suffix("").parts): path
        for path in sorted(KERNELS.rglob("*.py"))
        if path.stem != "__init__"
    }
    translated = cythonize(
        [Extension(SHARED, [])]
        + [
            Extension(f"huetree.kernels.{name}", [path.as_posix()])
            for name, path in sources.items()
        ],
        build_dir="build/checked" if CHECKED else "build/unchecked",
        include_path=["src"],
        nthreads=CORES if sys.platform == "linux" else 0,
        shared_utility_qualified_name=SHARED,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "cpow": True,
            "binding": False,
            "show_performance_hints": False,
            "auto_pickle": False,
        },
    )
    for module in translated:
        name = module.name.removeprefix("huetree.kernels.")
        is_wide = name in sources and WIDE_MARK in sources[name].read_text("utf-8").splitlines()
        builds = {"portable": FLAGS}
        if is_wide and HAS_AVX2_BUILD and not CHECKED:
            builds["avx2"] = FLAGS + AVX2_FLAGS
        for build, flags in builds.items():
            path = f"huetree.kernels.{build}.{name}"
            yield Extension(
                path,
                module.sources,
                extra_compile_args=flags + SANITIZER,
                extra_link_args=SANITIZER,
            )


if __name__ == "__main__":
    setup(ext_modules=list(extensions()), cmdclass={"build_ext": BuildKernels})
