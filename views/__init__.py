"""What people see: the page, its views, the exports and the command line."""
