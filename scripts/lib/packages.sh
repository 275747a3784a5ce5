# shellcheck shell=bash
# Installs what the scripts need. Each package has a probe, so one that came from a module, Spack or conda
# is left alone. LYRE_INSTALL=no skips the probes too.

# shellcheck disable=SC2034  # The scripts use it.
BUILD_PACKAGES=(
  "g++ command:${CXX:-c++}"
  "cmake command:cmake"
  "ninja-build command:ninja"
  "openmpi-bin command:mpirun"
  "libopenmpi-dev mpi:mpi.h"
  "libboost-serialization-dev library:boost_serialization"
  "libyaml-cpp-dev header:yaml-cpp/yaml.h"
  "libhwy-dev header:hwy/highway.h"
  "libcli11-dev header:CLI/CLI.hpp"
  "libfmt-dev header:fmt/format.h"
  "libeigen3-dev header:eigen3/Eigen/Core header:Eigen/Core"
  "libicu-dev header:unicode/ubrk.h"
  "nlohmann-json3-dev header:nlohmann/json.hpp"
  "libarchive-dev header:archive.h"
  "libstemmer-dev header:libstemmer.h"
  "libexpat1-dev header:expat.h"
  "zlib1g-dev header:zlib.h"
  "libzstd-dev header:zstd.h"
  "libdeflate-dev header:libdeflate.h"
  "libhdf5-dev header:hdf5/serial/hdf5.h header:hdf5.h"
  "liblzf-dev header:liblzf/lzf.h header:lzf.h"
  "catch2 header:catch2/catch.hpp header:catch2/catch_all.hpp"
)

# The same from conda-forge, for the wheel. Its other libarchive links LZO, which is under the GPL.
# Its shared HDF5 would bring curl, OpenSSL and Kerberos.
# shellcheck disable=SC2034
CONDA_PACKAGES=(openmpi=4 libboost-devel yaml-cpp libhwy cli11 fmt eigen icu nlohmann_json 'libarchive=*=lgpl*'
  expat zlib zstd libdeflate 'hdf5-static=*=nompi*' liblzf)

# For the Python package and all the tests.
# shellcheck disable=SC2034
PYTHON_HEADERS="python3-dev python:Python.h"
# shellcheck disable=SC2034
PYTHON_PACKAGES=(nanobind numpy scipy scikit-learn pandas anndata mpi4py matplotlib pytest pytest-xdist)

has() {
  local what=${1#*:} test_line
  test_line=$(printf '#if !__has_include(<%s>)\n#error\n#endif' "$what")
  case $1 in
    command:*) command -v "$what" ;;
    header:*) "${CXX:-c++}" -E -x c++ - <<<"$test_line" ;;
    mpi:*) mpicc -E -x c - <<<"$test_line" ;;
    library:*) [[ $("${CXX:-c++}" -print-file-name="lib$what.so") == /* ]] ;;
    module:*) python3 -c "import $what" ;;
    python:*) [[ -f $(python3 -c "import sysconfig; print(sysconfig.get_path('include'))")/$what ]] ;;
    package:*) [[ $(dpkg-query -W -f '${db:Status-Status}' "$what") == installed ]] ;;
  esac >/dev/null 2>&1
}

# install_packages "PACKAGE PROBE..." ...
install_packages() {
  [[ ${LYRE_INSTALL:-yes} != no ]] || return 0
  local entry probe words missing=() as_root=()
  for entry in "$@"; do
    read -ra words <<<"$entry"
    for probe in "${words[@]:1}"; do
      if has "$probe"; then continue 2; fi
    done
    missing+=("${words[0]}")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Missing packages, by their Debian names: ${missing[*]}" >&2
  if ((EUID != 0)); then as_root=(sudo); fi
  if has command:apt-get && { ((EUID == 0)) || has command:sudo; }; then
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 && return 0
  fi
  echo "Install them and run this again. If CMake can find them already, set LYRE_INSTALL=no." >&2
  exit 1
}

# use_python NAME[==VERSION]...
# Sets PYTHON to one that has these packages: the system's, or else that of a private environment.
use_python() {
  # Modules are compiled as they are first used, which is far quicker than compiling them all.
  unset PYTHONDONTWRITEBYTECODE
  local check='import sys, importlib.metadata as m
for name, _, wanted in (argument.partition("==") for argument in sys.argv[1:]):
    assert m.version(name).startswith(wanted)'
  for PYTHON in python3 "$PWD/build-python/bin/python"; do
    if "$PYTHON" -c "$check" "$@" 2>/dev/null; then
      PYTHON=$("$PYTHON" -c 'import sys; print(sys.executable)')
      return 0
    fi
  done
  install_packages "python3-venv module:ensurepip"
  [[ -x build-python/bin/pip ]] || python3 -m venv build-python
  "$PYTHON" -m pip install --quiet --disable-pip-version-check --no-compile "$@"
}
