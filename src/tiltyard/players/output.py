"""A bounded memory of what an agent prints."""

from tiltyard.files import KB, format_size

GAME_PART_BYTES = 4 * KB
MOVE_PART_BYTES = 1 * KB


class Excerpt:
    """The first and the last part of a stream."""

    def __init__(self, part_bytes: int) -> None:
        self._part_bytes = part_bytes
        self._head = b""
        self._tail = b""
        self.size = 0

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        room = self._part_bytes - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[max(room, len(chunk) - self._part_bytes) :])[-self._part_bytes :]

    def text(self) -> str:
        skipped = self.size - len(self._head) - len(self._tail)
        gap = f"\n[{format_size(skipped)} left out]\n".encode() if skipped else b""
        return (self._head + gap + self._tail).decode(errors="replace")


class Output:
    def __init__(self) -> None:
        self._game = Excerpt(GAME_PART_BYTES)
        self._recent = Excerpt(MOVE_PART_BYTES)

    def add(self, chunk: bytes) -> None:
        self._game.add(chunk)
        self._recent.add(chunk)

    def take_recent(self) -> str:
        if not self._recent.size:
            return ""
        recent, self._recent = self._recent, Excerpt(MOVE_PART_BYTES)
        return recent.text()

    def whole_game(self) -> str:
        return self._game.text()
