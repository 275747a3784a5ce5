lyre_module(plan PUBLIC lyre_comm)
