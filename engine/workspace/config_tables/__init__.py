"""The readers of the tables of minigraph.toml. `config_reader` puts their results together."""
