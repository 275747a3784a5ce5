"""bundle_wheel.py UNPACKED_WHEEL LIBRARY_FOLDER: copies in the libraries that it needs, and names them.

auditwheel would leave out the C++ runtime, and the one of a system with glibc 2.28 is too old for C++20.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from elftools.elf.elffile import ELFFile

GLIBC = (2, 28)
BUNDLE = "lyre_lda.libs"
# MPI must match the launcher.
FROM_THE_SYSTEM = ("ld-linux", "libc.", "libdl.", "libm.", "libpthread.", "librt.", "libutil.", "libmpi.")


def patchelf(path: Path, *options: str) -> str:
    return subprocess.run(["patchelf", *options, path], check=True, stdout=subprocess.PIPE, text=True).stdout


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def check_glibc(path: Path) -> None:
    with path.open("rb") as file:
        for section in ELFFile(file).iter_sections("SHT_GNU_verneed"):
            for _, needs in section.iter_versions():
                for need in needs:
                    family, _, version = need.name.partition("_")
                    if family == "GLIBC" and tuple(map(int, version.split("."))) > GLIBC:
                        sys.exit(f"{path.name} needs {need.name}")


def weaken_unique_symbols(path: Path) -> None:
    """The loader would share these with the system's C++ runtime, which NumPy brings in."""
    unique, weak, info_offset = 10, 2, 4
    image = bytearray(path.read_bytes())
    with path.open("rb") as file:
        table = next(ELFFile(file).iter_sections("SHT_DYNSYM"))
        start = table["sh_offset"]
        for at in range(start + info_offset, start + table["sh_size"], table["sh_entsize"]):
            if image[at] >> 4 == unique:
                image[at] = weak << 4 | image[at] & 0xF
    path.write_bytes(image)


def main() -> None:
    wheel, libraries = map(Path, sys.argv[1:])
    (wheel / BUNDLE).mkdir()
    # The command and the package share one copy, since it holds all of HDF5.
    for plugin in list(wheel.glob("*/liblyre_hdf5.so")):
        plugin.replace(wheel / BUNDLE / plugin.name)
    waiting = [path for path in wheel.rglob("*") if path.is_file() and is_elf(path)]
    while waiting:
        path = waiting.pop()
        check_glibc(path)
        weaken_unique_symbols(path)
        for name in patchelf(path, "--print-needed").split():
            if name.startswith(FROM_THE_SYSTEM):
                continue
            # Under its own name, a library that the process has loaded already would stand in for it.
            copy = wheel / BUNDLE / name.replace(".so", "-lyre.so", 1)
            if not copy.exists():
                print((libraries / name).resolve())
                shutil.copyfile(libraries / name, copy)
                subprocess.run(["strip", "--strip-unneeded", copy], check=True)
                patchelf(copy, "--set-soname", copy.name)
                waiting.append(copy)
            patchelf(path, "--replace-needed", name, copy.name)
        patchelf(path, "--set-rpath", f"$ORIGIN:$ORIGIN/../{BUNDLE}")


if __name__ == "__main__":
    main()
