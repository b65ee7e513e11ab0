"""The reference data behind help, the resources and llms.txt."""
