"""From arrays of dates to a result in words and numbers. Only the pipeline imports it."""
