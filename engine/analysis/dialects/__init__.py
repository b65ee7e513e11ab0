"""Which lines of a graph or a flow depend on its dialect.

`newer` finds what only 4.12 has. `table` says how to find the lines of each other difference, and `survey` applies
both. All of them look at a graph as 4.11 plans it.
"""
