"""The TextMate grammar of .lpy files. Its patterns keep to what Python's `re` and Oniguruma share."""

import json
import re

import pytest
from blocks import ROOT

GRAMMAR = json.loads((ROOT / "editors/vscode/lpy.tmLanguage.json").read_text())


def rules_in(rule):
    if "include" in rule:
        return rules_in(GRAMMAR["repository"][rule["include"].removeprefix("#")])
    return (
        [rule] if rule.keys() & {"match", "begin"} else [inner for part in rule["patterns"] for inner in rules_in(part)]
    )


def scopes(line):
    """From each coloured word to its scope. As in TextMate, the earliest match wins, and then the first rule."""
    rules = [
        (re.compile(rule.get("match") or f"{rule['begin']}.*?(?:{rule['end']})"), rule) for rule in rules_in(GRAMMAR)
    ]
    found, position = {}, 0
    while matches := [(match, rule) for pattern, rule in rules if (match := pattern.search(line, position))]:
        match, rule = min(matches, key=lambda pair: pair[0].start())
        for group, capture in rule.get("captures", {"0": rule}).items():
            found[match[int(group)]] = capture["name"]
        position = match.end()
    return found


@pytest.mark.parametrize(
    ("line", "word", "scope"),
    [
        ("kernel matmul", "matmul", "entity.name.function"),
        ("schedule tiled for opencl, cuda", "for", "keyword.control"),
        ("param TILE = 16 in (8, 16)", "TILE", "variable.other.constant"),
        ("  domain <[i]: 0<=i<n>", "domain", "keyword.other"),
        ("  arg a, b: float32", "float32", "support.type"),
        ("  <float32> t = 0.5f  {id=start}", "<float32>", "storage.type"),
        ("  <float32> t = 0.5f  {id=start}", "0.5f", "constant.numeric"),
        ("  <float32> t = 0.5f  {id=start}", "id", "entity.other.attribute-name"),
        ("  c[i] = sum(k, a[k])  # kernel x", "sum", "support.function.reduction"),
        ("  c[i] = sum(k, a[k])  # kernel x", "# kernel x", "comment"),
        ('  tag_inames("i:g.0 # not a comment")', '"i:g.0 # not a comment"', "string"),
        ("end  # of the loop", "end", "keyword.control"),
    ],
)
def test_a_word_has_its_scope(line, word, scope):
    assert scopes(line)[word].startswith(scope)


@pytest.mark.parametrize("line", ["arg[i] = x2", "end = start", "domain = sum", "while[i] = kernel"])
def test_keywords_are_not_reserved(line):
    assert list(scopes(line)) == ["="]
