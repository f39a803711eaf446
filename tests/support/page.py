"""Finds things on the dashboard's page as its reader would: by role and name."""

from playwright.sync_api import expect


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def show(page, title):
    """Scrolls to a card, since some load only on the screen."""
    found = card(page, title)
    found.scroll_into_view_if_needed()
    return found


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def confirm(page, title, verb):
    dialog = page.get_by_role("dialog", name=title)
    press(dialog, verb)
    expect(dialog).to_be_hidden()


def expect_trials(page, ids):
    """The table's rows, in order."""
    links = card(page, "Trials").locator("tbody th a")
    expect(links).to_have_text([str(id_) for id_ in ids])


def expect_drawn(figure):
    """Waits until the canvas in `figure` has some ink on it."""
    canvas = figure.locator("canvas").first
    canvas.scroll_into_view_if_needed()
    figure.page.wait_for_function(
        """(it) => it.getContext("2d").getImageData(0, 0, it.width, it.height)
            .data.some((byte) => byte > 0)""",
        arg=canvas.element_handle(),
    )


def visit_first(figure):
    """The tooltip of a chart's leftmost trial, reached by keyboard."""
    figure.press("Home")
    return figure.get_by_role("status")


def brush(page, axis, top, bottom):
    """Drags along an axis of the parallel coordinates, from 0 at its top to 1."""
    track = card(page, "Parallel coordinates").locator(f"[data-axis='{axis}'] .overlay")
    track.scroll_into_view_if_needed()
    box = track.bounding_box()
    x = box["x"] + box["width"] / 2
    page.mouse.move(x, box["y"] + top * box["height"])
    page.mouse.down()
    page.mouse.move(x, box["y"] + bottom * box["height"], steps=3)
    page.mouse.up()


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")
