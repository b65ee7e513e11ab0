"""What a graph shows before it runs: findings, its contract, its effects and its schemas, all read from its plan."""
