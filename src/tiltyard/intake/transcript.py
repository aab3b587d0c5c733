"""The end of a conversation with a UCI engine, for the message when it fails."""

from collections import deque

from tiltyard.files import printable

_LINES, _LINE_CHARACTERS = 8, 300


class Transcript:
    def __init__(self) -> None:
        self._commands: deque[str] = deque(maxlen=2)
        self._lines: deque[str] = deque(maxlen=_LINES)

    def sent(self, *commands: str) -> None:
        self._commands.extend(commands)

    def heard(self, line: str) -> None:
        if line:
            self._lines.append(line[:_LINE_CHARACTERS])

    def __str__(self) -> str:
        commands = [
            command if len(command) < 1500 else f"... {command[-1500:]}" for command in self._commands
        ]
        parts = ["The last commands sent:", *commands, "Its last lines:", *(self._lines or ["(none)"])]
        return printable("".join(f"{part}\n" if part.endswith(":") else f"  {part}\n" for part in parts))
