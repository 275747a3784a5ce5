find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

lyre_module(corpus PUBLIC lyre_core lyre_comm
            PRIVATE lyre_store ZLIB::ZLIB ICU::uc nlohmann_json::nlohmann_json Threads::Threads ${ZSTD_LIBRARY})
target_include_directories(lyre_corpus SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR})
