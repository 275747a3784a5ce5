find_package(Threads REQUIRED)

lyre_module(generate PUBLIC lyre_core PRIVATE lyre_store Threads::Threads)
