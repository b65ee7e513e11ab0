"""Adapters for the tasks that a service elsewhere answers: remote functions, other servers' tools and a model."""
