"""The `[limits]` table of minigraph.toml. docs/security.md explains each."""

from dataclasses import dataclass

from engine.base.errors import Problem


@dataclass(frozen=True, slots=True)
class Limits:
    result_bytes: int = 20_000
    state_bytes: int = 128_000_000
    run_bytes: int = 512_000_000
    idle_bytes: int = 512_000_000
    nesting: int = 100
    list_padding: int = 100_000
    script_bytes: int = 8_000_000
    expression_bytes: int = 20_000
    nodes: int = 10_000
    connections: int = 40_000
    node_lines: int = 10_000
    graph_lines: int = 100_000
    bodies: int = 100
    mocks: int = 10_000
    branches: int = 50_000
    walk_steps: int = 1_000_000
    loop_items: int = 200_000
    pages: int = 1_000
    retries: int = 10
    request_bytes: int = 20_000_000
    response_bytes: int = 20_000_000
    file_bytes: int = 20_000_000
    yaml_nodes: int = 1_000_000
    query_steps: int = 1_000_000
    call_depth: int = 32
    nested_calls: int = 12_000
    calls_at_once: int = 1_000
    background_runs: int = 50
    queued_runs: int = 10_000
    kept_read_bytes: int = 32_000_000
    leftover_runs: int = 1_000
    async_children: int = 10_000
    async_stop_ms: int = 1_500
    delay_ms: int = 3_600_000
    ttl_ms: int = 3_600_000
    task_threads: int = 200
    python_ms: int = 5_000
    python_bytes: int = 256_000_000
    python_code: int = 100_000
    python_workers: int = 8
    python_printed: int = 4_000
    server_start_ms: int = 120_000
    server_wait_ms: int = 10_000
    sessions: int = 20_000
    open_sessions: int = 500
    undo_steps: int = 100
    versions: int = 50
    review_runs: int = 50
    test_wakeups: int = 1_000
    stored_runs: int = 100
    stored_run_bytes: int = 4_000_000
    stored_total_bytes: int = 256_000_000
    ended_workflow_days: int = 30
    once_workflow_days: int = 3_650
    capture_bytes: int = 256_000_000
    progress_events: int = 10_000
    trace_events: int = 2_000
    run_spans: int = 1_000
    console_lines: int = 25_000

    def exceeded(self, name: str, what: str) -> Problem:
        """The refusal for limit `name`; `what` says what was too large, as the start of a sentence."""
        return Problem(
            "limit-exceeded",
            f"{what}: the limit is {getattr(self, name):,} ([limits] {name})",
            f"Use less, or raise {name} under [limits] in minigraph.toml.",
            limit=name,
        )
