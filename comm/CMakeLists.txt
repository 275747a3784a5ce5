find_package(MPI REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

lyre_module(comm PUBLIC lyre_core PRIVATE MPI::MPI_C Threads::Threads)
target_compile_definitions(lyre_comm PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# A program that links this too does not need Open MPI until a launcher starts it on several ranks.
add_library(lyre_mpi_on_demand OBJECT EXCLUDE_FROM_ALL on_demand/open_mpi.cpp)
target_link_libraries(lyre_mpi_on_demand PRIVATE lyre_core MPI::MPI_C ${CMAKE_DL_LIBS})
target_compile_definitions(lyre_mpi_on_demand PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_options(lyre_mpi_on_demand INTERFACE LINKER:--as-needed)
