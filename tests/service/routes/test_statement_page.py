from html import unescape

from benchmarks.harness.service import answer


def test_the_page_has_the_statement_and_names_other_keys_only_to_owners(tggan, private_model):
    (name, consumer), other = tggan.new_key(), "<b>fares & co"
    answer(tggan.owner.post("/v1/keys", json={"name": other, "role": "consumer"}))
    path = private_model["links"]["release"]
    statement = answer(tggan.owner.post(path, json={"to": [name, other]}))
    owners, consumers = (each.get(statement["links"]["page"]) for each in (tggan.owner, consumer))
    for page in (owners, consumers):
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert "<b>" not in page.text
        lines = [line for part in ("not_protected", "fit_for") for line in statement[part]]
        total = f"<td>{statement['population']['epsilon']:.2f}</td>"
        for text in (statement["summary"], *lines, name, total):
            assert text in unescape(page.text)
    assert other in unescape(owners.text)
    assert "fares &" not in consumers.text
