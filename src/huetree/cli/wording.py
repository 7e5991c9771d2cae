"""The library's messages speak of arguments. A command's user needs to hear of flags.

A message writes an option as Python, in backticks, and this is the one place that rewrites it.
"""

import re
from collections.abc import Collection

# The checks of plain arguments start with a bare name.
_OPTION = r"`([^`]+)`|\b[a-z_]+(?= must be )"
_ARGUMENT = r"""(?:ht\.\w+\(\w+, )?(\w+)(?:=['"]?([^'"()]*)['"]?)?\)?"""
_COMMAND = r"ht\.(quantize|shrink|poster|compare|segment|cluster)\w*"


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def with_flags(message: str, flags: Collection[str]) -> str:
    """Rewrite the options that are among a command's `flags`.

    >>> with_flags('use `alpha="binary"` or `force=True`', ["--alpha", "--force"])
    'use --alpha binary or --force'
    """

    def rewritten(found: re.Match[str]) -> str:
        code = found[1] or found[0]
        if command := re.fullmatch(_COMMAND, code):
            return f"huetree {command[1]}"
        argument = re.fullmatch(_ARGUMENT, code)
        if not argument:
            return found[0]
        name, value = argument.groups()
        if value == "False" and flag_of(f"no_{name}") in flags:
            return flag_of(f"no_{name}")
        if flag_of(name) not in flags:
            return found[0]
        if value in (None, "True"):
            return flag_of(name)
        return f"{flag_of(name)} {value.lower() if value in ('None', 'False') else value}"

    return re.sub(_OPTION, rewritten, message)
