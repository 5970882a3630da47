"""Pointer input and observations in the studio's score view."""

_FIND_POINT = """async ([bar, track, beat, string]) => {
    const { findRow, revealBar } = await import("./score/viewport.js");
    revealBar(bar, { track });
    const { canvas, cells } = findRow(bar);
    const cell = cells.find((cell) => cell.bar === bar && cell.track === track);
    const { left, top } = canvas.getBoundingClientRect();
    const lineSpacing = (cell.bottom - cell.staffTop) / ((cell.stringCount || 5) - 1);
    return [left + cell.voices[0][beat - 1].x, top + cell.staffTop + (string - 1) * lineSpacing];
}"""
_SHOW_SONG = """async (songId) => {
    document.querySelector("dialog:modal")?.close();
    (await import("./core/notices.js")).dismissNotice("editor");
    await (await import("./core/navigation.js")).openSong(songId);
}"""


def show_song(studio, song):
    """Open a Score in a page that is loaded already, and close what the editor has left open."""
    studio.page.evaluate(_SHOW_SONG, studio.import_song(song))


def find_point(studio, bar, track=1, beat=1, string=1):
    """Scroll to a beat, and return the viewport coordinates of one of its staff lines."""
    studio.wait_until_drawn()
    return studio.page.evaluate(_FIND_POINT, [bar, track, beat, string])


def update_view(studio, **settings):
    studio.page.evaluate("async (view) => (await import('./core/view_settings.js')).updateView(view)", settings)
