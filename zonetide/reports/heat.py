"""A heat map of the mean surcharge against orders and riders."""

from markupsafe import Markup

from simulator.traces import PricingTrace
from zonetide.reports import axes
from zonetide.reports.axes import AXIS, PANEL, Scale, rect, rule, text
from zonetide.reports.style import shade


def tier_map(trace: PricingTrace) -> Markup:
    steps, low, high = len(trace.tier_map), trace.tiers[0], trace.tiers[-1]
    side = 216
    x, y = Scale(0, steps, 42, 42 + side), Scale(0, steps, side + 8, 8)
    marks = [rect(x.start, y.start, x.end, y.end, "#f5f7fa")]
    for orders, row in enumerate(trace.tier_map):
        for riders, fee in enumerate(row):
            if fee is not None:
                colour = shade((fee - low) / (high - low))
                marks.append(rect(x(riders), y(orders), x(riders + 1), y(orders + 1), colour))
    marks.append(rule(x.start, y.start, x.end, y.end, AXIS))
    for step in range(0, steps, max(1, steps // 4)):
        count = step * trace.map_step
        label = f"{count / 1000:.0f}k" if count >= 10_000 else str(count)
        marks += [text(x(step), y.start + 11, label), text(x.start - 5, y(step), label, "end")]
    middle = y(steps / 2)
    marks.append(text(x(steps / 2), y.start + 26, "riders", font_style="italic"))
    marks.append(
        text(6, middle, "orders", font_style="italic", transform=f"rotate(-90 6 {middle})")
    )
    return axes.svg(PANEL, side + 44, "Mean surcharge against orders and riders", *marks)
