"""Looking inside a model: interventions, attention and probes."""
