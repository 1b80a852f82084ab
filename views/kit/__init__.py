"""What a page is written with: controls, scenes, figures, text, units and the theme. It imports only the core."""
