find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(LibArchive REQUIRED)
find_package(EXPAT REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

lyre_module(corpus PUBLIC lyre_core lyre_comm
            PRIVATE lyre_store ZLIB::ZLIB ICU::uc ICU::i18n LibArchive::LibArchive EXPAT::EXPAT
                    nlohmann_json::nlohmann_json Threads::Threads ${ZSTD_LIBRARY})
target_include_directories(lyre_corpus SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR})

find_path(STEMMER_INCLUDE_DIR libstemmer.h REQUIRED)
find_library(STEMMER_LIBRARY stemmer REQUIRED)
target_link_libraries(lyre_corpus PRIVATE ${STEMMER_LIBRARY})
target_include_directories(lyre_corpus SYSTEM PRIVATE ${STEMMER_INCLUDE_DIR})

# The stop lists become part of the program, so that it needs nothing beside it.
file(GLOB stop_lists CONFIGURE_DEPENDS text/stop_lists/*.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${stop_lists})
set(STOP_LISTS "")
foreach(list IN LISTS stop_lists)
  get_filename_component(language ${list} NAME_WE)
  file(READ ${list} words)
  string(APPEND STOP_LISTS "{\"${language}\", R\"(${words})\"},\n")
endforeach()
file(CONFIGURE OUTPUT stop_lists.inc CONTENT "@STOP_LISTS@" @ONLY)
set_property(SOURCE text/stop_lists.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

# The first file of a batch to include zlib.h decides for the rest.
if(CMAKE_UNITY_BUILD)
  target_compile_definitions(lyre_corpus PRIVATE ZLIB_CONST=)
endif()
