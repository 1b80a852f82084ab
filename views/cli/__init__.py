"""The `iglass` command. It may import everything, and loads the dashboard only for a subcommand that needs it."""

import atexit
import gc
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the products are small, and starting threads costs more
gc.set_threshold(20_000)  # importing makes many objects and little garbage
atexit.register(gc.freeze)  # collecting garbage at the exit would add a twentieth to a short command
