"""The folder of the user: configuration, graphs and flows, the database, and the adapters that touch the outside."""
