"""What Neovim draws, rebuilt from its UI events."""

from dataclasses import dataclass

WIDTH, HEIGHT = 100, 30
# The tests give ghost text this colour, which nothing else has.
GHOST_COLOUR = 0x123456


@dataclass(frozen=True)
class Frame:
    lines: tuple[str, ...]
    ghost: str


class Screen:
    def __init__(self):
        self.frames = [Frame((), "")]
        self._ghostly = set()
        self._rows = []
        self._grid_clear()

    def draw(self, events):
        for name, *calls in events:
            if handle := getattr(self, f"_{name}", None):
                for arguments in calls:
                    handle(*arguments)

    def _hl_attr_define(self, number, colours, *_):
        self._ghostly.discard(number)
        if colours.get("foreground") == GHOST_COLOUR:
            self._ghostly.add(number)

    def _grid_clear(self, *_):
        self._rows = [[(" ", 0)] * WIDTH for _ in range(HEIGHT)]

    def _grid_line(self, _grid, row, column, cells, *_):
        style = 0
        for text, *more in cells:
            style, count = (more or [style])[0], more[1] if more[1:] else 1
            self._rows[row][column : column + count] = [(text, style)] * count
            column += count

    def _grid_scroll(self, _grid, top, bottom, left, right, distance, *_):
        old = [row[left:right] for row in self._rows]
        for row in range(max(top, top - distance), min(bottom, bottom - distance)):
            self._rows[row][left:right] = old[row + distance]

    def _flush(self):
        lines = ("".join(text for text, _ in row).rstrip() for row in self._rows)
        ghost = ("".join(t for t, style in row if style in self._ghostly) for row in self._rows)
        self.frames.append(Frame(tuple(lines), "\n".join(filter(None, ghost))))
