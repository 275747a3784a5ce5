lyre_module(search PUBLIC lyre_analysis)
