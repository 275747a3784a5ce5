# Every build compiles the harness, so that it keeps up with the readers. scripts/fuzz links and runs it.
add_library(lyre_fuzz_harness OBJECT corpus_fuzzer.cpp)
target_link_libraries(lyre_fuzz_harness PUBLIC lyre_corpus ZLIB::ZLIB LibArchive::LibArchive)

if(NOT CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  return()
endif()

add_executable(corpus_fuzzer)
target_link_libraries(corpus_fuzzer PRIVATE lyre_fuzz_harness)
target_link_options(corpus_fuzzer PRIVATE -fsanitize=fuzzer)

# A target for each seed: the program under the name fuzz_FORMAT reads that format.
file(GLOB formats RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/seeds CONFIGURE_DEPENDS seeds/*)
foreach(format IN LISTS formats)
  file(CREATE_LINK corpus_fuzzer ${CMAKE_CURRENT_BINARY_DIR}/fuzz_${format} SYMBOLIC)
endforeach()
