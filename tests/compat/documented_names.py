"""Finds the Python names that a release's manual mentions, and the modules that held them."""

import ast
import re

# The manual points to these as a whole: "the code is in `safepro.analysis`", "the helpers in `style.py`".
WHOLE = ("safepro.analysis", "safepro.report.style")


def documented_names(release):
    """Each is `module:name`, or `module:` for a module."""
    defined, manual = _definitions(release.source / "src"), release.manual()
    found = {
        f"{module}:{name}"
        for module, names in defined.items()
        if module.startswith(WHOLE)
        for name in ("", *names)
    }
    for paragraph in re.split(r"\n\n|\n- ", re.sub(r"```.*?```", "", manual, flags=re.S)):
        found |= _in_code(" ".join(re.findall(r"`([^`]+)`", paragraph)), defined)
    for block in re.findall(r"```python\n(.*?)```", manual, re.S):
        found |= _in_code(block, defined)
        for module, names in re.findall(r"^from (safepro\S*) import (.+)", block, re.M):
            found |= {f"{module}:{name.strip()}" for name in names.split(",")}
    return sorted(found)


def _in_code(code, defined):
    found = set()
    for dotted in re.findall(r"\bsafepro(?:\.(?!json\b)\w+)+", code):
        found.add(f"{dotted}:" if dotted in defined else ":".join(dotted.rsplit(".", 1)))

    # A plain lower-case word is usually a column or a key, so it counts only if it is called, or if the file
    # that defines it is named beside it.
    files = tuple(f".{name.replace('/', '.')}" for name in re.findall(r"([\w/]+)\.py\b", code))
    for word, call in re.findall(r"(?<![\w./-])([A-Za-z]\w*)(\(?)", code):
        homes = [module for module, names in defined.items() if word in names]
        beside = [module for module in homes if f".src.{module}".endswith(files)]
        stands_out = call or re.match("[A-Z][a-z]", word)
        found |= {f"{module}:{word}" for module in (homes if stands_out else beside)}
    return found


def _definitions(source):
    """The public names that each module defines, or offers from another module."""
    defined = {}
    for path in sorted(source.rglob("*.py")):
        module = ".".join(path.relative_to(source).with_suffix("").parts).removesuffix(".__init__")
        names = [name for node in ast.parse(path.read_bytes()).body for name in _names_of(node)]
        defined[module] = [name for name in names if not name.startswith("_")]
    return defined


def _names_of(node):
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.Assign(targets=[ast.Name(id="__all__" | "_LOADERS")]):
            return ast.literal_eval(node.value)
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return [name.id for name in ast.walk(target) if isinstance(name, ast.Name)]
    return []
