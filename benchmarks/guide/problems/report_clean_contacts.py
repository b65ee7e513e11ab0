"""Clean up and deduplicate a contact list."""

STATEMENT = """Marketing wants a contact list cleaned. No service is needed. The body is {"contacts": [{"name": text,
"email": text, "phone": text}]}; email and phone may be absent.
Clean a name by removing spaces at both ends and turning each run of spaces into one. Clean an email by removing spaces
at both ends and putting it in lower case. Clean a phone by keeping only its digits; an absent phone becomes "".
A contact is invalid unless its cleaned email has exactly one @ with at least one character on each side. Of valid
contacts with the same cleaned email only the first is kept; the later ones are duplicates.
Answer 200 with {"contacts": the kept, cleaned contacts (name, email, phone) in ascending order of email, "invalid":
count, "duplicates": count}. An empty list gives an empty list and zero counts."""


class Service:
    def answer(self, method, path, query, headers, body):
        return 404, {"error": "not found"}, {}


def solve(body, cid, http, saved):
    kept, invalid, duplicates = {}, 0, 0
    for contact in body["contacts"]:
        email = contact.get("email", "").strip().lower()
        parts = email.split("@")
        if len(parts) != 2 or not all(parts):
            invalid += 1
        elif email in kept:
            duplicates += 1
        else:
            phone = "".join(c for c in contact.get("phone", "") if c.isdigit())
            kept[email] = {"name": " ".join(contact["name"].split()), "email": email, "phone": phone}
    return 200, {"contacts": [kept[e] for e in sorted(kept)], "invalid": invalid, "duplicates": duplicates}


def check(call, service):
    contacts = [
        {"name": "  Zoe   de  Wit ", "email": " Zoe@Example.com ", "phone": "(020) 555-01 99"},
        {"name": "Al", "email": "al@example.com"},
        {"name": "Z", "email": "ZOE@example.com", "phone": "1"},
        {"name": "None"},
    ] + [{"name": "Bad", "email": e} for e in ("a@b@c", " @x", "x@", "plain", "plain")]
    al = {"name": "Al", "email": "al@example.com", "phone": ""}
    zoe = {"name": "Zoe de Wit", "email": "zoe@example.com", "phone": "0205550199"}
    assert call({"contacts": contacts}) == (200, {"contacts": [al, zoe], "invalid": 6, "duplicates": 1})
    assert call({"contacts": contacts[1:2]}) == (200, {"contacts": [al], "invalid": 0, "duplicates": 0})
    assert call({"contacts": []}) == (200, {"contacts": [], "invalid": 0, "duplicates": 0})
