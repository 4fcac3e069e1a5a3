"""The style sheets are written nested, which Safari reads only from 17.2 on. They are served flat."""

import re
from functools import cache

from explorer.views.linker import web_file

COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


def split_selectors(selectors: str) -> list[str]:
    """At the commas that are in no brackets."""
    found, depth = [""], 0
    for character in selectors:
        depth += (character in "([") - (character in ")]")
        if character == "," and not depth:
            found.append("")
        else:
            found[-1] += character
    return [selector.strip() for selector in found]


def flatten(nested: str) -> str:
    """It knows rules in rules, `&`, and at-rules around them, which is all that the sheets in `web/styles` use."""
    scopes: list[tuple[list[str], tuple[str, ...]]] = [([], ())]  # selectors, and the at-rules around them
    rules, keyframes = list[str](), False
    for text, brace in re.findall(r"([^{}]*)([{}])", COMMENT.sub("", nested)):
        selectors, conditions = scopes[-1]
        declarations, _, head = (part.strip() for part in (text.rpartition(";") if brace == "{" else (text, "", "")))
        rule = f"{','.join(selectors)}{{{declarations}}}"
        if keyframes:  # its steps stay together, as they are
            rules[-1] += text + brace
        elif declarations:
            rules.append("".join(f"{condition}{{" for condition in conditions) + rule + "}" * len(conditions))
        if brace == "}":
            scopes.pop()
            keyframes = keyframes and len(scopes) > 1
        elif head.startswith("@"):
            scopes.append((selectors, (*conditions, head)))
            if keyframes := head.startswith("@keyframes"):
                rules.append(head + "{")
        else:
            inner = (it if "&" in it or not selectors else f"& {it}" for it in split_selectors(head))
            scopes.append(([it.replace("&", outer) for it in inner for outer in selectors or [""]], conditions))
    return "\n".join(rules)


@cache
def styles(*names: str) -> str:
    return "\n".join(flatten(web_file(f"styles/{name}.css")) for name in names)
