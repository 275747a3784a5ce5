lyre_module(sampler FLAT PUBLIC lyre_core)
