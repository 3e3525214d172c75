"""NumBench, reconstructed: prompts for image generators, the arithmetic of the judge, and the score."""
