"""Lesson files, and walking through a lesson or a talk."""
