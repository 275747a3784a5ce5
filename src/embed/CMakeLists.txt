lyre_module(embed PUBLIC lyre_study)
