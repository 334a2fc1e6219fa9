"""One word stands for one thing."""

import ast
from collections import defaultdict

from safepro.utils.locations import PACKAGE


def test_no_type_name_is_defined_twice():
    homes = defaultdict(set)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            match node:
                case ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                    if (name := name.lstrip("_"))[:1].isupper() and not name.isupper():
                        homes[name].add(str(path.relative_to(PACKAGE)))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
