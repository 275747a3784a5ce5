lyre_module(cuda PUBLIC lyre_sampler)
