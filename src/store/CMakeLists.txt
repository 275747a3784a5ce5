find_package(Boost REQUIRED CONFIG COMPONENTS serialization)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

lyre_module(store PUBLIC lyre_core PRIVATE Boost::serialization ICU::uc LibArchive::LibArchive ZLIB::ZLIB)

find_package(HDF5 REQUIRED COMPONENTS C)
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)

# Only this plug-in links HDF5. Programs find it through their run path.
add_library(lyre_hdf5 MODULE plugin/calls.cpp plugin/reader.cpp plugin/writer.cpp)
target_include_directories(lyre_hdf5 PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_include_directories(lyre_hdf5 SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS} ${LZF_INCLUDE_DIR})
target_link_libraries(lyre_hdf5 PRIVATE HDF5::HDF5 ${LZF_LIBRARY})
# A static libhdf5, as in the wheel, must not meet the symbols of another.
target_link_options(lyre_hdf5 PRIVATE LINKER:--exclude-libs=ALL LINKER:--gc-sections)
set_target_properties(lyre_hdf5 PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(lyre_store PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(lyre_store lyre_hdf5)
