"""What a watched run tells its caller on the way: the `progress` of its nodes, and of the tasks and graphs they call.

Nothing here can change a run. All that its callees see is the return route, which the launch fixes, so a replay
sends the same requests.
"""

from __future__ import annotations

from collections.abc import Callable

from engine.base.values import Value

ProgressEvent = dict[str, Value]
Listener = Callable[[ProgressEvent], None]  # must neither wait nor raise


class Channel:
    """All the return routes of one run. Each is the run's token, a dot and a number."""

    def __init__(self, token: str, listener: Listener | None = None) -> None:
        self.token = token
        self.listener = listener
        self._origins: dict[str, ProgressEvent] = {}  # by route

    def open_route(self, origin: ProgressEvent) -> str:
        """`origin` has the fields to fill in where an event that comes by this route lacks them."""
        route = f"{self.token}.{len(self._origins) + 1}"
        self._origins[route] = origin
        return route

    def pass_on(self, route: str, event: Value) -> bool:
        """Returns whether the route is one of these. Anything but a progress event is dropped."""
        origin = self._origins.get(route)
        if origin is not None and type(event) is dict and event.get("type") == "progress":
            self.send(event | {key: value for key, value in origin.items() if event.get(key) is None})
        return origin is not None

    def send(self, event: ProgressEvent) -> None:
        if self.listener is not None:
            self.listener(event)


class Reporter:
    """One watched walk. It numbers its own events."""

    def __init__(self, channel: Channel, graph_id: str, cid: str | None) -> None:
        self.channel = channel
        self._origin: ProgressEvent = {"cid": cid, "graph": graph_id}
        self._sent = 0
        self._routes: dict[str, str] = {}

    def arrived(self, node: str, message: str) -> None:
        self.channel.send(self.numbered({"type": "progress", "event": "node.start", "node": node, "message": message}))

    def numbered(self, event: ProgressEvent) -> ProgressEvent:
        self._sent += 1
        return {**event, "seq": self._sent, **self._origin}

    def route_for(self, node: str) -> str:
        if node not in self._routes:
            self._routes[node] = self.channel.open_route({**self._origin, "node": node})
        return self._routes[node]


class OpenChannels:
    """The channels of the runs that are being watched now, for callees that have only a route."""

    def __init__(self) -> None:
        self.by_token: dict[str, Channel] = {}

    def is_open(self, route: str) -> bool:
        return route.rpartition(".")[0] in self.by_token

    def deliver(self, route: str, event: Value) -> bool:
        """Returns whether a run is listening on this route."""
        channel = self.by_token.get(route.rpartition(".")[0])
        return channel is not None and channel.pass_on(route, event)
