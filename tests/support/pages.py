"""Reading a help page as its reader would: the code blocks, and the calls that it promises answers for."""

import json
import re

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_CALL = re.compile(
    r"^- `([{\[].*?)`(?: with cid `(.*?)`)?(?: with the mocks `.*?`)? gives (?:status (\d+), )?`(.*)`$", re.MULTILINE
)


def blocks(page, language=""):
    return [text for tag, text in _BLOCK.findall(page) if tag == language]


def promised_calls(page):
    return [
        {"body": json.loads(body), "cid": cid, "status": int(status or 200), "answer": json.loads(answer)}
        for body, cid, status, answer in _CALL.findall(page)
    ]


def exact(value):
    """For comparing JSON so that 1, 1.0 and true differ."""
    return json.dumps(value, sort_keys=True)


def complaints(findings):
    return [finding for finding in findings if finding["severity"] != "hint"]
