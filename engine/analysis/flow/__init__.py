"""How control and data flow through a graph's plan. The checker, contracts, coverage and pictures all use it."""
