find_package(MPI REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

lyre_module(comm PUBLIC lyre_core PRIVATE MPI::MPI_C Threads::Threads)
target_compile_definitions(lyre_comm PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
