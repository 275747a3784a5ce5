find_package(ZLIB REQUIRED)

lyre_module(mallet PUBLIC lyre_comm PRIVATE lyre_analysis ZLIB::ZLIB)
