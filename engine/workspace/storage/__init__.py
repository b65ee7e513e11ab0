"""What outlives the process: drafts, their history and recorded runs, in SQLite."""
