lyre_module(train PUBLIC lyre_config lyre_inference)
