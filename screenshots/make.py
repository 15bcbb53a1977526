#!/usr/bin/env python3
"""Plays `rivals demo` by keyboard in tmux and saves this folder's pictures.

Needs tmux, git, Pillow and the DejaVu Sans Mono font.
"""

import argparse
import functools
import os
import re
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
Size = tuple[int, int]
PATIENCE = 180
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN = 9, 19, 15, 14
# Drawn as lines, as terminals do, so that they join: the weight of each arm, as left, right, up, down.
BOXES = {
    "─": (1, 1, 0, 0), "━": (3, 3, 0, 0), "│": (0, 0, 1, 1), "┃": (0, 0, 3, 3),
    "┏": (0, 3, 0, 3), "┓": (3, 0, 0, 3), "┗": (0, 3, 3, 0), "┛": (3, 0, 3, 0),
}  # fmt: skip
CORNERS = {"╭": (1, 1), "╮": (-1, 1), "╰": (1, -1), "╯": (-1, -1)}
BOLD, DIM, ITALIC, UNDERLINE, REVERSE, STRUCK = 1, 2, 3, 4, 7, 9


@dataclass(frozen=True)
class Palette:
    """A terminal's own colours: the background, the text, then the sixteen."""

    hex: str

    def __getitem__(self, index: int) -> Colour:
        red, green, blue = bytes.fromhex(self.hex.split()[index])
        return red, green, blue


DARK = Palette(
    "14171f d5d9e3 262b36 f2707a 8fd18a e9c46a 6fa8f5 c595f0 5fcfd0 c3c8d4 "
    "5d6577 ff9470 a9e3a2 f5d78c 93bfff f09ad8 8ae3e3 ffffff"
)
LIGHT = Palette(
    "ffffff 24292f 24292f cf222e 1a7f37 9a6700 0969da 8250df 1b7c83 6e7781 "
    "57606a c4432b 2da44e bf8700 218bff bf3989 3192aa 8c959f"
)


@dataclass(frozen=True)
class Pen:
    ink: Colour
    paper: Colour
    modes: frozenset[int] = frozenset()

    def after(self, codes: list[int], palette: Palette) -> "Pen":
        """The pen after one SGR sequence."""
        pen, take = self, functools.partial(codes.pop, 0)
        while codes:
            code = take()
            if code in (38, 48):
                colour = (take(), take(), take()) if take() == 2 else palette[2 + take() % 16]
            elif code in (39, 49):
                colour = palette[1 if code == 39 else 0]
            elif code // 10 in (3, 4, 9, 10):
                colour = palette[2 + code % 10 + (8 if code >= 90 else 0)]
            else:
                ended = {BOLD, DIM} if code == 22 else {code - 20}
                pen = replace(pen, modes=(pen.modes | {code}) - ended) if code else Pen(palette[1], palette[0])
                continue
            pen = replace(pen, ink=colour) if code // 10 in (3, 9) else replace(pen, paper=colour)
        return pen


@functools.cache
def font(bold: bool, italic: bool) -> ImageFont.FreeTypeFont:
    face = ("Bold" if bold else "") + ("Oblique" if italic else "")
    return ImageFont.truetype(f"DejaVuSansMono{'-' if face else ''}{face}.ttf", FONT_SIZE)


@functools.cache
def cell(character: str, pen: Pen) -> Image.Image:
    ink, paper = (pen.paper, pen.ink) if REVERSE in pen.modes else (pen.ink, pen.paper)
    if DIM in pen.modes:
        red, green, blue = ((3 * mine + 2 * behind) // 5 for mine, behind in zip(ink, paper, strict=True))
        ink = red, green, blue
    image = Image.new("RGB", (CELL_WIDTH, CELL_HEIGHT), paper)
    draw, x, y = ImageDraw.Draw(image), CELL_WIDTH // 2, CELL_HEIGHT // 2
    if character in BOXES:
        arms = ((0, y, x, y), (x, y, CELL_WIDTH, y), (x, 0, x, y), (x, y, x, CELL_HEIGHT))
        for weight, (left, top, right, bottom) in zip(BOXES[character], arms, strict=True):
            if weight:
                draw.rectangle((left - weight // 2, top - weight // 2, right, bottom), ink)
    elif character in CORNERS:
        across, down = (40 * way for way in CORNERS[character])
        box = (min(x, x + across), min(y, y + down), max(x, x + across), max(y, y + down))
        draw.rounded_rectangle(box, radius=4, outline=ink)
    else:
        draw.text((0, 14), character, fill=ink, font=font(BOLD in pen.modes, ITALIC in pen.modes), anchor="ls")
    for mode, height in ((UNDERLINE, CELL_HEIGHT - 2), (STRUCK, y)):
        if mode in pen.modes:
            draw.line((0, height, CELL_WIDTH, height), ink)
    return image


def picture(screen: str, size: Size, palette: Palette) -> Image.Image:
    """Draws what `tmux capture-pane -e` printed."""
    image = Image.new("RGB", (size[0] * CELL_WIDTH + 2 * MARGIN, size[1] * CELL_HEIGHT + 2 * MARGIN), palette[0])
    pen = Pen(palette[1], palette[0])
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if character:
                image.paste(cell(character, pen), (MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT))
                column += 1
            else:
                pen = pen.after([int(code or 0) for code in codes.split(";")], palette)
    return image


class Stage:
    """A terminal with a scratch home, and everything that it has shown."""

    def __init__(self, folder: Path, theme: str) -> None:
        self.folder = folder
        self.stills: dict[str, str] = {}
        self.frames: list[str] = []
        (folder / ".config/rivals").mkdir(parents=True)
        (folder / ".config/rivals/config.toml").write_text(f'theme = "{theme}"\n')

    def tmux(self, *arguments: str) -> str:
        env = {"HOME": str(self.folder), "TMPDIR": str(self.folder), "PATH": os.defpath, "LANG": "C.UTF-8"}
        command = ["tmux", "-u", "-f", os.devnull, "-S", str(self.folder / "tmux"), *arguments]
        return subprocess.run(command, env=env, cwd=self.folder, capture_output=True, text=True, check=True).stdout

    def watch(self, seconds: float) -> None:
        time.sleep(seconds)
        self.frames.append(self.tmux("capture-pane", "-p", "-e", "-N"))

    def until(self, pattern: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, screen := self.tmux("capture-pane", "-p")):
            if time.monotonic() > deadline:
                raise SystemExit(f"never saw {pattern!r} in:\n{screen}")
            self.watch(0.5)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.tmux("send-keys", key)
            time.sleep(0.25)

    def still(self, name: str) -> None:
        self.watch(0.6)
        self.stills[name] = self.frames[-1]
        self.frames += self.frames[-1:] * 12


def play(stage: Stage) -> None:
    """The demo as a person would play it."""
    stage.until("needs you")
    stage.press("i")
    stage.still("questions")
    stage.press("a")
    stage.until("plan is ready")
    stage.press("i")
    stage.still("plan")
    stage.press("a")
    building = len(stage.frames)
    stage.until("BLOCKED")
    # The moment with the most to read, once there is both an argument and a merge, and no sentence is half written.
    stage.stills["board"] = max(
        stage.frames[building:],
        key=lambda frame: ("rejects" in frame and "merged" in frame and "**" not in frame, len(frame.split())),
    )
    stage.press("i")
    stage.still("blocked")
    stage.press("r", "Follow the PRD.", "Enter")
    stage.until("passes the mission")
    stage.press("i")
    stage.still("review")
    stage.press("d")
    stage.still("diff")
    stage.press("a")
    stage.until("is complete")
    stage.still("summary")
    stage.press("Escape", "Enter")
    stage.still("item")
    stage.press("H")
    stage.still("home")
    stage.press("q")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--light", action="store_true", help="on a light terminal")
    parser.add_argument("--size", default="150x40")
    parser.add_argument("--theme", default="default")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    arguments = parser.parse_args()
    width, height = map(int, arguments.size.split("x"))
    draw = functools.partial(picture, size=(width, height), palette=LIGHT if arguments.light else DARK)

    with tempfile.TemporaryDirectory() as folder:
        stage = Stage(Path(folder), arguments.theme)
        demo = f"{shlex.quote(str(arguments.binary.resolve()))} demo; cat"
        stage.tmux("new-session", "-d", "-x", str(width), "-y", str(height), demo)
        try:
            play(stage)
        finally:
            stage.tmux("kill-server")

    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, screen in stage.stills.items():
        draw(screen).quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
            arguments.out / f"{name}.png", optimize=True
        )
    colours = draw(stage.stills["board"]).quantize(40, Image.Quantize.MAXCOVERAGE)
    first, *rest = (draw(screen).quantize(palette=colours, dither=Image.Dither.NONE) for screen in stage.frames[::12])
    first.save(arguments.out / "demo.gif", save_all=True, append_images=rest, duration=1100, loop=0)


if __name__ == "__main__":
    main()
