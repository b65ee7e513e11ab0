"""The user's folder: configuration, deployed graphs, exports and flows."""
