"""Tests of the data against the model, and stray loci. It may import `minima`."""
