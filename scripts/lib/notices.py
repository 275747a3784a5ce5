"""notices.py BUILD_FOLDER [FILE...]: prints the notices of what a build compiled in, and of the files.

A notice is that of the conda or Debian package that holds the file. One that cannot be found is an error.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

# Libraries whose headers put code into the program.
HEADERS = [
    "CLI/CLI.hpp",
    "boost/version.hpp",
    "eigen3/Eigen/Core",
    "fmt/format.h",
    "hwy/highway.h",
    "nlohmann/json.hpp",
    "yaml-cpp/yaml.h",
]
CONDA = Path(sys.prefix) / "conda-meta"

Notice = tuple[str, list[Path]]


def files_below(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def conda_notice(file: Path) -> Notice | None:
    for record in CONDA.glob("*.json"):
        package = json.loads(record.read_text())
        if str(file.relative_to(sys.prefix)) in package["files"]:
            texts = files_below(Path(package["extracted_package_dir"]) / "info/licenses")
            if "GCC-exception" in package["license"]:
                texts = [
                    Path("/usr/share/common-licenses/GPL-3"),
                    Path(sys.prefix, "share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION"),
                ]
            return f"{package['name']} {package['version']} ({package['license']}), from conda-forge", texts
    return None


def debian_notice(file: Path) -> Notice:
    owner = subprocess.run(["dpkg-query", "--search", file], check=True, stdout=subprocess.PIPE, text=True)
    name = owner.stdout.partition(":")[0]
    text = Path("/usr/share/doc", name, "copyright")
    cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text.read_text())
    return f"{name}, from the system", [text, *sorted(set(map(Path, cited)))]


def notices(build: Path, files: list[Path]) -> Iterator[Notice]:
    cache = dict(re.findall(r"^(\w+):\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.MULTILINE))
    include = Path(cache["ZSTD_INCLUDE_DIR"])
    for file in [include / header for header in HEADERS] + files:
        yield (file.is_relative_to(sys.prefix) and conda_notice(file)) or debian_notice(file)
    if "nanobind_DIR" in cache and cache.get("SKBUILD"):
        texts = [Path(text.locate()) for text in metadata.files("nanobind") or [] if "LICENSE" in text.name]
        yield f"nanobind {metadata.version('nanobind')}", texts
    if Path(nvcc := cache.get("CMAKE_CUDA_COMPILER", "")).is_file():
        toolkit = Path(nvcc).resolve().parents[1]
        places = ["EULA.txt", "dist-info/nvidia_cuda_runtime-*/licenses/*", "dist-info/*cccl-*/licenses/*"]
        yield "The CUDA runtime and CUB", [text for place in places for text in toolkit.glob(place)]


def main() -> None:
    print("Lyre's packages hold parts of the following, each under its own terms.")
    for title, texts in sorted(dict(notices(Path(sys.argv[1]), list(map(Path, sys.argv[2:])))).items()):
        if not texts:
            sys.exit(f"found no licence for {title}")
        print(f"\n{'=' * 80}\n{title}\n{'=' * 80}")
        for text in texts:
            print(f"\n{text.read_text(errors='replace')}")


if __name__ == "__main__":
    main()
