"""The exact results and the simulators, beside other programs."""
