"""One module a view. Each has QUESTIONS; see `scene.Question`."""
