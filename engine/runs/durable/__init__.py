"""Runs that outlive their caller and their server: background calls, wake-ups and schedules.

docs/background.md gives the rules. DBOS queues a run and hands it to one process. The run itself is an attempt at a
workflow, with a claim and a record of writes, so it is safe to begin again wherever it was cut off.

    requests    what is queued: the call, and the graphs and flows as they were
    record      a run's claim and notes in the workflow store
    keeper      the run's calls, answered from those notes or added to them
    ending      whether an attempt ends its run, or sets it aside
    performer   one process's runs, from the queue to their end
    service     this process's part in the queue: accepting, taking over and stopping
    following   where a run stands, and steering it
    timers      firing wake-ups and schedules
    outlook     what will be fired, and whether any server is there to do it
"""
