"""A VS Code window in Chromium, worked with keys and clicks as a user would."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

from tests.editors.vscode_server import PATIENCE_SECONDS, CodeServer, until

CURSOR = "▮"
EDITOR = ".monaco-editor.focused"
# Ghost text is drawn in pieces: within the cursor's line, and as lines below it.
READ_GHOST = """() => {
    const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
    const first = texts(".view-lines .ghost-text-decoration, .ghost-text-decoration-preview");
    const rest = texts(".view-zones .suggest-preview-text .view-line");
    return [first.join(""), ...rest].join("\\n").replaceAll("\\u00a0", " ");
}"""
# Found and read in one go: a line that is drawn again in between would have no place.
READ_LINES = """(selector) => [...document.querySelectorAll(selector)]
    .sort((a, b) => a.offsetTop - b.offsetTop)
    .map((line) => line.textContent.replaceAll("\\u00a0", " "))
    .join("\\n")"""
# A decoration's text is in no element, but in the style of one.
READ_DECORATIONS = """(selector) => [...document.querySelectorAll(selector)].flatMap((e) => {
    const contents = ["::before", "::after"].map((part) => getComputedStyle(e, part).content);
    const struck = getComputedStyle(e).textDecorationLine === "line-through";
    const added = contents.filter((content) => content !== "none");
    return added.length ? added : struck ? [`"-${e.textContent}"`] : [];
})"""
# Notes each frame's ghost text, and the time from a key to the first frame with a new one.
WATCH = f"""() => {{
    const ghost = {READ_GHOST};
    const seen = (window.seen = {{ ghosts: [], waits: [] }});
    let pressed = null;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    const frame = () => {{
        const now = ghost();
        if (now !== seen.ghosts.at(-1)) {{
            seen.ghosts.push(now);
            if (now && pressed) seen.waits.push(performance.now() - pressed);
            if (now) pressed = null;
        }}
        if (window.seen === seen) requestAnimationFrame(frame);
    }};
    frame();
}}"""

# Notes each percentage that the status bar shows.
WATCH_PERCENTS = """() => {
    window.percents = [];
    new MutationObserver(() => {
        const text = document.getElementById("fim-lsp.fim-lsp.status")?.textContent ?? "";
        for (const [, percent] of text.matchAll(/(\\d+)%/g)) window.percents.push(Number(percent));
    }).observe(document.body, { subtree: true, childList: true, characterData: true });
}"""


class Window:
    def __init__(self, page: Page, server: CodeServer) -> None:
        self.page, self.server = page, server
        self.status = page.locator('[id="fim-lsp.fim-lsp.status"]')
        self.menu = page.locator(".suggest-widget.visible .monaco-list-row.focused")
        self._path = Path()

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text: str) -> None:
        self.page.keyboard.type(text)

    def pick(self, label: str) -> None:
        self.page.locator(".quick-input-list .monaco-list-row", has_text=label).first.click()

    def command(self, title: str) -> None:
        self._quick_open(f">{title}")
        self.pick(title)

    def from_status_menu(self, label: str) -> None:
        self.status.click()
        self.pick(label)

    def wait_for_state(self, state: str) -> None:
        label = re.compile(f"^fim-lsp {state}")
        expect(self.status.locator("a")).to_have_attribute("aria-label", label)

    def notification(self, text: str | re.Pattern) -> Locator:
        found = self.page.locator(".notification-toast", has_text=text).first
        expect(found).to_be_visible()
        return found

    def answer(self, text: str | re.Pattern, button: str) -> None:
        self.notification(text).get_by_role("button", name=button, exact=True).click()
        self.page.mouse.move(500, 200)  # The next notification's tooltip could cover a button.

    def open(self, name: str, marked: str) -> None:
        """Writes a file and opens it, with the cursor at the mark."""
        path = self.server.workspace / name
        path.write_bytes(marked.replace(CURSOR, "").encode())
        lines = marked.partition(CURSOR)[0].split("\n")
        row, column = len(lines), len(lines[-1].encode("utf-16-le")) // 2 + 1
        self.open_path(path, f":{row}:{column}")
        self.wait_for_editor(name)
        expect(self.page.locator('[id="status.editor.selection"]')).to_contain_text(f"Ln {row},")

    def open_path(self, path: Path, place: str = "") -> None:
        self._path = path
        self._quick_open(f"{path}{place}")
        self.pick(path.name)

    def wait_for_editor(self, name: str) -> None:
        expect(self.page.locator(f'{EDITOR}[data-uri$="{name}"]')).to_be_visible()

    def wake(self) -> None:
        """A new editor loads its ghost text code when it is idle, or when a command needs it."""
        self.open("wake.py", "import o▮\n")
        self.press("Alt+\\")
        self.wait_for_ghost()
        self.reset()

    def reload(self) -> None:
        with self.page.expect_navigation():
            self.command("Developer: Reload Window")

    def ghost(self) -> str:
        return self.page.evaluate(READ_GHOST)

    def wait_for_ghost(self) -> str:
        return until(self.ghost, "ghost text")

    def see(self, ghost: str) -> None:
        until(lambda: self.ghost() == ghost, f"the ghost text {ghost!r}")

    def decorations(self) -> set[str]:
        """Text that is struck through begins with a minus."""
        strings = self.page.evaluate(READ_DECORATIONS, ".view-line [class*=ced-]")
        texts = (json.loads(string.replace("\\a ", "\\n")) for string in strings)
        return {text.strip("\xa0").replace("\xa0", " ") for text in texts}

    def see_edit(self, *texts: str) -> None:
        until(lambda: self.decorations() == set(texts), f"the decorations {texts}")

    def watch(self) -> None:
        self.page.evaluate(WATCH)

    def seen(self) -> dict[str, list]:
        return self.page.evaluate("window.seen")

    def watch_percents(self) -> None:
        self.page.evaluate(WATCH_PERCENTS)

    def percents(self) -> list[int]:
        return self.page.evaluate("window.percents")

    def visible_text(self) -> str:
        """With any ghost text in the cursor's line."""
        return self.page.evaluate(READ_LINES, f"{EDITOR} .view-lines > .view-line")

    def saved_text(self, path: Path | None = None) -> str:
        """The buffer, byte for byte."""
        tab = self.page.locator(".tab.active.dirty")
        expect(tab).to_have_count(1)
        self.press("Control+s")
        expect(tab).to_have_count(0)
        return (path or self._path).read_bytes().decode()

    def reset(self) -> None:
        self.press("Escape", "Escape")
        tabs = self.page.locator(".tab")
        while count := tabs.count():
            self.press("F6")
            expect(tabs).to_have_count(count - 1)
        self.press("F7")
        expect(self.page.locator(".notification-toast")).to_have_count(0)

    def _quick_open(self, text: str) -> None:
        self.press("F1")
        self.page.locator(".quick-input-box input").fill(text)


@contextmanager
def browser() -> Iterator[Browser]:
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet
        ) as chromium,
    ):
        yield chromium


@contextmanager
def open_window(chromium: Browser, server: CodeServer) -> Iterator[Window]:
    with server.running(), chromium.new_page(viewport={"width": 1000, "height": 620}) as page:
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        # Off this machine there is nothing that the window needs.
        page.route(re.compile(r"^https://"), lambda route: route.abort())
        page.goto(server.url)
        yield Window(page, server)
