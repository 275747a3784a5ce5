lyre_module(sampler PUBLIC lyre_core)
