import re


def test_the_manual_s_examples_run(root, monkeypatch):
    monkeypatch.chdir(root)
    examples = re.findall(r"(?s)```python\n(.*?)```", (root / "docs/python.md").read_text())
    scope = {}
    exec("".join(examples), scope)
    assert (scope["c"] == scope["square"]).all()
