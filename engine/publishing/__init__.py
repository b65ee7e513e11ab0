"""Deployed graphs as typed tools: how they are marked, named, and told what they take."""
