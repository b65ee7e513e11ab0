"""What each node means, worked out once. The compiler, the checker, contracts, pictures and rename all read this.

`graph_plan.GraphPlan` is the way in. It gives a `node_plan.NodePlan` for each node, made of one `entry.Entry` for each
line. `skills` declares each skill's properties, and the function that lowers each of them.
"""
