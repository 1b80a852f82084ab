"""Dating species trees: its speed, and the studies of its accuracy."""
