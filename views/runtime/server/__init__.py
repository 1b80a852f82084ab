"""The web server of the `iglass` command. Nothing else in `runtime` imports it."""
