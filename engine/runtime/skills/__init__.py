"""What a node does when the walk reaches it, one module a skill."""
