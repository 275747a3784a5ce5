lyre_module(schedule PUBLIC lyre_comm lyre_plan lyre_sampler)
