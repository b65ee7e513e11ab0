"""Graphs of one Provider, for the tests of pages, retries and rate."""

from tests.support.scripts import through

URL = "http://127.0.0.1:1/things"  # only ever mocked


def listing(*provider_lines, url=URL, method="GET", fetcher=(), shown="response"):
    return (
        "\n".join(["create node service", f"url={url}", f"method={method}", *provider_lines, ""])
        + f"create node things with type Dictionary\nprovider=service\ninput[]=id\noutput[]={shown} -> result.all\n"
        + through("skill=graph.api.fetcher", "dictionary[]=things", *fetcher, "output[]=result.all -> output.body")
    )


def in_turn(*answers):
    """Mocks that answer once each. An answer is a body, or a status, or (body or status, headers)."""
    mocks = []
    for answer in answers:
        given, headers = answer if type(answer) is tuple else (answer, {})
        mocks.append(
            {"target": "service", "times": 1, "headers": headers, "status" if type(given) is int else "body": given}
        )
    return mocks


def events(report, kind):
    return [event for event in report["trace"] if event["type"] == kind]


def asked(report):
    """What follows the Provider's url in each request."""
    return [event["request"]["url"].removeprefix(URL) for event in events(report, "call.start")]


def warned(report):
    return [warning["code"] for warning in report.get("warnings", ())]
