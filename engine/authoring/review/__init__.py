"""What a person needs to sign off a change: what changed, and what it does."""
