"""What was done to a simulation, as a test in Lua that the search can run."""

from typing import Optional, Union

Value = Union[bool, int, float, str, bytes]


def literal(value: Value) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, float)):
        return repr(value)
    data = value.encode() if isinstance(value, str) else value
    letters = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\x{byte:02x}" for byte in data)
    return '"' + "".join(letters) + '"'


def call(word: str, *arguments: Value) -> str:
    return f"{word}({', '.join(map(literal, arguments))})"


class Recording:
    """A list that never changes, so that snapshots can share its start."""

    def __init__(self, earlier: Optional["Recording"] = None, statement: str = "") -> None:
        self._earlier, self._statement = earlier, statement

    def followed_by(self, statement: str, node: int = 0) -> "Recording":
        return Recording(self, f"mote({node}).{statement}" if node else statement)

    def as_test(self, name: str) -> str:
        lines, step = ["end)\n"], self
        while step._earlier is not None:
            lines.append(f"  {step._statement}\n")
            step = step._earlier
        return f"test({literal(name)}, function()\n" + "".join(reversed(lines))
