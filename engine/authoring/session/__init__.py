"""A draft, its history and its instance, behind commands and events."""
