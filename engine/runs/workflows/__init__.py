"""Workflows that wait: turns at a record, the ledger of writes, and seeing and steering them.

docs/workflows.md gives the rules. The modules, from the store upwards:

    service    what one process shares among its runs
    claims     taking a turn at one workflow, and the states in which it can be left
    writes     which calls are writes, and what an answer says of one
    ledger     the writes of earlier attempts, matched with those of this one
    attempt    one walk's time with a claim: notes before and after each write
    keeper     one run's attempts, behind the seam of its world
    listing, steering, stranding    what the tools and the command line offer
"""
