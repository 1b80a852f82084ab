"""One module or package per view, each with its QUESTIONS. They may import `kit`, `shapes`, `lessons` and the core."""
