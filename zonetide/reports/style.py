"""The pages' style sheet and colours."""

from zlib import crc32

BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#7b8794", "#1f2933"
RESULTS = {"won": "#117733", "tied": "#9aa5b1", "lost": "#f0b6c1"}

# From the colour-blind-safe sets of Okabe and Ito and of Paul Tol.
_CONTENDERS = {
    "zonetide": BLUE,
    "ppo": "#56b4e9",
    "a2c": "#009e73",
    "vpg": "#999933",
    "trpo": "#cc79a7",
    "sac": "#332288",
    "tuned threshold": "#e69f00",
    "planner": ORANGE,
    "priority": "#882255",
    "earliest-deadline": "#ddcc77",
    "first-in-first-out": GREY,
    "oracle": INK,
    "hindsight": INK,
}
_SPARE = ("#44aa99", "#aa4499", "#cc6677")
_RAMP = ((250, 236, 170), (127, 205, 187), (44, 127, 184), (37, 44, 120))


def colour_of(name: str) -> str:
    """The same on every page. Fixed tiers are grey, and a learner's variants share its colour."""
    if name.startswith("always "):
        return GREY
    family = _CONTENDERS.get(name) or _CONTENDERS.get(name.partition("-")[0])
    return family or _SPARE[crc32(name.encode()) % len(_SPARE)]


def shade(level: float) -> str:
    """From light at 0 to dark at 1."""
    place = min(max(level, 0), 1) * (len(_RAMP) - 1)
    step = min(int(place), len(_RAMP) - 2)
    channels = zip(_RAMP[step], _RAMP[step + 1], strict=True)
    return "#" + "".join(f"{round(a + (b - a) * (place - step)):02x}" for a, b in channels)


def tier_colours(tiers: tuple[float, ...]) -> dict[str, str]:
    return {f"{fee:.12g}": shade((fee - tiers[0]) / (tiers[-1] - tiers[0])) for fee in tiers}


def ink_on(colour: str) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 140 else "#ffffff"


CSS = """
* { box-sizing: border-box }
body { margin: 0; background: #f5f7fa; color: #1f2933; print-color-adjust: exact;
  font: 15px/1.45 -apple-system, "Segoe UI", Roboto, "Liberation Sans", Arial, sans-serif }
main { max-width: 1148px; margin: auto; padding: 24px 24px 48px }
h1 { margin: 2px 0; font-size: 28px; line-height: 1.2 }
h2 { margin: 28px 0 2px; font-size: 21px }
h3 { margin: 0; font-size: 15px }
h1, p, li, th { overflow-wrap: anywhere }
p { margin: 4px 0 }
.kicker { color: #52606d; font-size: 12px; font-weight: 700; letter-spacing: .06em;
  text-transform: uppercase }
.aside, dd { color: #52606d }
figcaption .aside, .answer .aside { font-size: 13px }
.badge { margin-left: 8px; padding: 2px 7px; border-radius: 9px; background: #e9edf2;
  color: #52606d; font-size: 11px; font-weight: 400; letter-spacing: 0; text-transform: none;
  vertical-align: 1px; white-space: nowrap }
.grid { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 14px;
  margin-top: 14px }
.wide, .grid > :only-child { grid-column: 1 / -1 }
figure, .answer { margin: 0; padding: 14px 16px; border: 1px solid #dfe4ea; border-radius: 8px;
  background: #fff; break-inside: avoid; overflow-x: auto }
figcaption { margin-bottom: 8px }
.answer h3 { margin: 4px 0; font-size: 20px; line-height: 1.25 }
.notes { margin-top: 14px; padding: 12px 16px; border: 1px solid #efd9a2; border-radius: 8px;
  background: #fff8e5 }
.notes ul { margin: 4px 0 0; padding-left: 20px; font-size: 14px }
.panels { display: grid; grid-template-columns: repeat(auto-fill, minmax(250px, 1fr)); gap: 10px }
.panels h4 { margin: 4px 0 0; font-size: 13px }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin-bottom: 4px; font-size: 13px }
.swatch { display: inline-block; width: 11px; height: 11px; margin-right: 6px; border-radius: 2px }
svg { display: block; width: 100%; height: auto; font-size: 12px }
svg text:not([fill]) { fill: #3e4c59 }
table { width: 100%; border-collapse: collapse; font-size: 14px;
  font-variant-numeric: tabular-nums }
th, td { padding: 5px 8px; border-top: 1px solid #e9edf2; text-align: right }
td { white-space: nowrap }
.prose { white-space: normal; overflow-wrap: anywhere }
table svg { width: 360px; margin: -5px 0 -5px auto }
tr > :first-child { min-width: 9em; text-align: left }
thead th { border: 0; color: #52606d; font-size: 12px; overflow-wrap: normal;
  vertical-align: bottom }
tbody th { font-weight: 400 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 4px 18px; font-size: 14px }
dt { font-weight: 700 }
dd { margin: 0 }
@media (max-width: 760px) { .grid, dl { grid-template-columns: minmax(0, 1fr) } }
"""
