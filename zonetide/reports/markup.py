"""The parts of a page. Only `Markup` is taken as HTML: any other string stays text."""

from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup

from zonetide.reports.style import CSS

_HEAD = Markup(
    '<!doctype html><html lang="en"><head><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy"'
    """ content="default-src 'none'; style-src 'unsafe-inline'">"""
)


def join(parts: Iterable[str]) -> Markup:
    return Markup().join(parts)


def tag(name: str, *children: str, **attributes: str | float) -> Markup:
    """`class_` is written `class`, and `text_anchor` is written `text-anchor`."""
    pairs = join(
        Markup(' {}="{}"').format(
            key.rstrip("_").replace("_", "-"), value if isinstance(value, str) else round(value, 1)
        )
        for key, value in attributes.items()
    )
    return Markup("<{0}{1}>{2}</{0}>").format(name, pairs, join(children))


def page(title: str, subtitle: str, *body: str, refresh_s: int = 0) -> str:
    header = tag(
        "header", tag("div", "zonetide", class_="kicker"), tag("h1", title), aside(subtitle)
    )
    refresh = (
        Markup('<meta http-equiv="refresh" content="{}">').format(refresh_s) if refresh_s else ""
    )
    head = join([_HEAD, refresh, tag("title", title), tag("style", Markup(CSS)), Markup("</head>")])
    return f"{head}{tag('body', tag('main', header, *body))}</html>\n"


def aside(text: str) -> Markup:
    return tag("p", text, class_="aside")


def grid(*cards: str) -> Markup:
    return tag("div", *cards, class_="grid")


def section(title: str, about: str, *cards: str) -> Markup:
    return tag("section", tag("h2", title), aside(about), grid(*cards))


def _badge(source: str) -> Markup:
    return tag("span", source, class_="badge")


def answer(topic: str, headline: str, detail: str, caution: str, source: str) -> Markup:
    kicker = tag("div", topic, _badge(source), class_="kicker")
    return tag(
        "div", kicker, tag("h3", headline), tag("p", detail), aside(caution), class_="answer"
    )


def figure(
    title: str, about: str, *body: str, wide: bool = False, source: str = "simulated"
) -> Markup:
    """Every figure says where it comes from, so that a cropped picture still does."""
    caption = tag("figcaption", tag("h3", title, _badge(source)), aside(about))
    return tag("figure", caption, *body, class_="wide" if wide else "half")


def panels(charts: Mapping[str, str]) -> Markup:
    cells = (tag("div", tag("h4", name), chart) for name, chart in charts.items())
    return tag("div", *cells, class_="panels")


def notes(lines: Sequence[str]) -> Markup:
    if not lines:
        return Markup()
    listed = tag("ul", *(tag("li", line) for line in lines))
    return tag("aside", tag("h3", "Read this before you trust the figures"), listed, class_="notes")


def swatched(name: str, colour: str) -> Markup:
    return tag("span", tag("span", class_="swatch", style=f"background:{colour}"), name)


def legend(colours: Mapping[str, str]) -> Markup:
    return tag("div", *(swatched(*entry) for entry in colours.items()), class_="legend")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup:
    head = tag("tr", *(tag("th", cell, scope="col") for cell in header))
    body = (
        tag("tr", tag("th", name, scope="row"), *(tag("td", cell) for cell in cells))
        for name, *cells in rows
    )
    return tag("table", tag("thead", head), tag("tbody", *body))
