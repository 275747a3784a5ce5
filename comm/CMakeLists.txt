find_package(MPI REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

# Only this plug-in links MPI. Programs find it through their run path.
add_library(lyre_mpi MODULE plugin/mpi.cpp)
target_include_directories(lyre_mpi PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(lyre_mpi PRIVATE MPI::MPI_C)
target_compile_definitions(lyre_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set_target_properties(lyre_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD OFF)

lyre_module(comm PUBLIC lyre_core PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(lyre_comm lyre_mpi)
