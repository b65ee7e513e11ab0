"""The one-pass walk, against trying every combination of outcomes on small graphs."""

import random
from itertools import product

from engine.analysis.flow.control import ControlFlow
from engine.language.plan.node_plan import Route


def random_flow(chance):
    names = ["root", *(f"n{number}" for number in range(chance.randint(2, 6))), "end"]
    routes, links = [Route("end", "end", False)], []
    for at, name in enumerate(names[:-1]):
        later = names[at + 1 :]
        links += [(name, target) for target in chance.sample(later, min(len(later), chance.choice((0, 1, 1, 1, 2))))]
        step = Route(name, "step", True)
        decision = Route(name, "step", chance.random() < 0.5, jumps=tuple({*chance.choices(later, k=2)}))
        routes.append(
            chance.choice([step, decision, step._replace(handler=chance.choice(later)), step._replace(kind="join")])
        )
    return ControlFlow(routes, links)


def reaches_end(flow, chosen):
    """Walk with the chosen outcome at some nodes, and with all outcomes at the others."""
    arrived, done = {"root"}, set()
    for name in sorted(flow.routes, key=lambda name: (name != "root", name == "end", name)):
        waits = flow.routes[name].kind == "join" and any(b == name and a not in done for a, b in flow.links)
        if name in arrived and not waits:
            outcomes = [chosen[name]] if name in chosen else flow.outcomes[name]
            arrived.update(target for outcome in outcomes for target in outcome.targets)
            done.update(name for outcome in outcomes if outcome.kind != "failure")
    return "end" in arrived


def test_a_stall_is_found_if_one_outcome_causes_it_and_only_if_some_run_has_it():
    chance, verdicts = random.Random(1), set()
    for _ in range(1500):
        flow = random_flow(chance)
        deciders = [name for name in flow.order if len(flow.outcomes[name]) > 1]
        single = [{}, *({name: outcome} for name in deciders for outcome in flow.outcomes[name])]
        runs = (dict(zip(deciders, picks, strict=True)) for picks in product(*map(flow.outcomes.get, deciders)))
        if flow.stalls:
            assert not all(reaches_end(flow, run) for run in runs), (flow.routes, flow.links)
        else:
            assert all(reaches_end(flow, chosen) for chosen in single), (flow.routes, flow.links)
        verdicts.add(bool(flow.stalls))
    assert verdicts == {True, False}
