"""The page in Chromium, beside plain Panel apps and an earlier version."""
