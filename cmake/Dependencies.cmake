# Names all the missing libraries at once, with a command that installs them. Without this, somebody who builds
# through pip would learn of them one build at a time. Each module still finds its own.
function(lyre_check_dependencies)
  set(missing "")
  macro(need debian_name package)
    find_package(${package} QUIET ${ARGN})
    if(NOT ${package}_FOUND)
      list(APPEND missing ${debian_name})
    endif()
  endmacro()
  macro(need_header debian_name library)
    find_path(${library}_INCLUDE_DIR ${ARGN})
    if(NOT ${library}_INCLUDE_DIR)
      list(APPEND missing ${debian_name})
    endif()
  endmacro()

  need("libopenmpi-dev openmpi-bin" MPI COMPONENTS C)
  need(libboost-serialization-dev Boost CONFIG COMPONENTS serialization)
  need(libyaml-cpp-dev yaml-cpp)
  need(libhwy-dev hwy)
  need(libcli11-dev CLI11)
  need(libfmt-dev fmt)
  need(libeigen3-dev Eigen3 NO_MODULE)
  need(libicu-dev ICU COMPONENTS uc)
  need(nlohmann-json3-dev nlohmann_json)
  need(libarchive-dev LibArchive)
  need(libexpat1-dev EXPAT)
  need(zlib1g-dev ZLIB)
  need(libhdf5-dev HDF5 COMPONENTS C)
  need_header(libzstd-dev ZSTD zstd.h)
  need_header(libstemmer-dev STEMMER libstemmer.h)
  need_header(liblzf-dev LZF lzf.h PATH_SUFFIXES liblzf)
  need_header(libdeflate-dev DEFLATE libdeflate.h)
  if(LYRE_TESTS)
    need(catch2 Catch2)
  endif()
  if(LYRE_PYTHON)
    need(python3-dev Python 3.10 COMPONENTS Interpreter Development.Module)
  endif()

  if(missing)
    list(JOIN missing " " names)
    message(FATAL_ERROR
      "Lyre needs libraries that were not found. On Debian 12, Ubuntu 24.04 or later, run\n"
      "  sudo apt-get install ${names}\n"
      "Elsewhere, install the same from your system, modules, Spack or conda, and put their prefix in "
      "CMAKE_PREFIX_PATH. Then build again.")
  endif()
endfunction()

lyre_check_dependencies()

# What is installed must still find libraries that came from modules, Spack or conda.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# The plug-ins are looked for beside whatever loads them, and then at the top of the build.
list(APPEND CMAKE_INSTALL_RPATH $ORIGIN)
list(APPEND CMAKE_BUILD_RPATH $ORIGIN ${PROJECT_BINARY_DIR})
