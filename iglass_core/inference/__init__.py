"""From gene trees to a dated species tree."""
