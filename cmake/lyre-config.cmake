# For find_package(lyre). The library is shared and its headers include no other's, so it needs no packages.
include(${CMAKE_CURRENT_LIST_DIR}/lyre-targets.cmake)
