"""What people see: the page, its views, the exports and the command line. It may import `iglass_core`."""
