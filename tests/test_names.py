import ast
from collections import Counter
from pathlib import Path


def test_no_two_classes_share_a_name():
    root = Path(__file__).parent.parent
    modules = (
        ast.parse(path.read_text("utf-8")) for top in ("iglass_core", "views") for path in (root / top).rglob("*.py")
    )
    names = Counter(node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []
