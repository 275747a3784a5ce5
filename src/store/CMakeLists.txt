find_package(Boost REQUIRED CONFIG COMPONENTS serialization)
find_package(ZLIB REQUIRED)

lyre_module(store PUBLIC lyre_core PRIVATE Boost::serialization ZLIB::ZLIB)
