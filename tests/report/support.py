"""Ways to build and to read the page."""

import re
from urllib.parse import quote

import numpy as np

from auc_spark.gates import judge
from auc_spark.report import render_html

_PIXEL = """([id, trace, share]) => {
    const chart = document.getElementById(id);
    const {x, y} = chart.data[trace], {xaxis, yaxis} = chart._fullLayout;
    const at = Math.floor(x.length * share), box = chart.getBoundingClientRect();
    return [box.x + xaxis._offset + xaxis.d2p(x[at]), box.y + yaxis._offset + yaxis.d2p(y[at])];
}"""


def html_of(result, gates=(), **context):
    return render_html(result.held, result.info, gates=judge(result, gates), **context)


def link(segment):
    return f"#segment={quote(segment, safe='')}"


def point_at(page, chart, trace, share):
    """Moves the pointer to a trace's point, and returns where that is."""
    page.locator(f"#{chart}").scroll_into_view_if_needed()
    pixel = page.evaluate(_PIXEL, [chart, trace, share])
    page.mouse.move(*pixel)
    page.wait_for_selector(f"#{chart} .hoverlayer > g")
    # Plotly answers the pointer at most every 50 ms.
    page.wait_for_timeout(80)
    return pixel


def traces(page, chart):
    return page.evaluate(f"document.getElementById('{chart}').data")


def cells(page, table_id):
    """The text of a table's body, row by row."""
    read = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    return page.locator(f"#{table_id} tbody tr").evaluate_all(read)


def columns(page, table_id):
    """The same by heading."""
    headings = page.locator(f"#{table_id} thead th").all_inner_texts()
    return dict(zip(headings, zip(*cells(page, table_id), strict=True), strict=True))


def names_shown(page):
    return page.locator("#segment-table tbody tr:not(.overall) a").all_inner_texts()


def all_names(page):
    """Turns every page of the table."""
    names = names_shown(page)
    while not page.is_disabled("#next-page"):
        page.evaluate("document.getElementById('next-page').click()")
        names += names_shown(page)
    return names


def lay_out_for_paper(page):
    """What printing does, in a window as wide as A4 within its margins. Works in Firefox too."""
    page.set_viewport_size({"width": 703, "height": 1000})
    page.evaluate("""() => {
        for (const { media } of document.styleSheets[0].cssRules) {
            if (media?.mediaText === "print") media.mediaText = "all";
            else if (media) media.mediaText = media.mediaText.replace("screen", "print");
        }
        dispatchEvent(new Event("beforeprint"));
    }""")


def sticks_out(page, selector):
    """The text of the elements that reach past the window's sides."""
    return page.locator(selector).evaluate_all("""nodes => nodes.filter(node => {
        const { left, right } = node.getBoundingClientRect();
        return left < 0 || right > document.documentElement.clientWidth + 0.5;
    }).map(node => node.textContent)""")


def picture_of(page, kind):
    """Downloads a chart, and gives the traces and the layout that the picture was drawn from."""
    page.evaluate("""() => {
        const draw = (Plotly.draw ??= Plotly.toImage);
        Plotly.toImage = (figure, size) => draw((window.pictured = figure), size);
    }""")
    with page.expect_download():
        page.click(f".download[data-chart={kind}]")
    return page.evaluate("pictured")


def reloaded(page):
    page.reload()
    page.wait_for_selector("body[data-ready]")
    return page


def contrast(*colours):
    """WCAG's ratio between two colours that are written `rgb(r, g, b)`."""
    channels = np.array([re.findall(r"\d+", colour)[:3] for colour in colours], float) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    luminance = linear @ [0.2126, 0.7152, 0.0722] + 0.05
    return luminance.max() / luminance.min()


def broken_words(page, selector):
    """The words that run over two lines."""
    return page.locator(selector).evaluate_all("""nodes => nodes.flatMap((node) => {
        const text = node.firstChild;
        return [...(text?.data ?? "").matchAll(/\\w+/g)].filter(({ 0: word, index }) => {
            const range = new Range();
            range.setStart(text, index);
            range.setEnd(text, index + word.length);
            return new Set([...range.getClientRects()].map((box) => box.top)).size > 1;
        }).map(([word]) => word);
    })""")
