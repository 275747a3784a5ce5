find_package(Boost REQUIRED CONFIG COMPONENTS serialization)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

lyre_module(store PUBLIC lyre_core PRIVATE Boost::serialization ICU::uc LibArchive::LibArchive ZLIB::ZLIB)
