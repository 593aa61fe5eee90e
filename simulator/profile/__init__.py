"""What a log holds and what it cannot answer. The figures are counted, not simulated."""

from dataclasses import dataclass

from simulator import caveats
from simulator.logs.read import Log
from simulator.profile import notes
from simulator.profile.packages import PackageProfile, profile_packages
from simulator.profile.slots import SlotProfile, profile_slots
from simulator.scenario import Scenario


@dataclass(frozen=True)
class Profile:
    """Its size does not grow with the logs."""

    slots: SlotProfile | None
    packages: PackageProfile | None
    notes: list[str]


def profile(slots: Log | None, packages: Log | None, scenario: Scenario) -> Profile:
    """`scenario` holds the logs' frames, with the tiers, weights and trucks to judge them by."""
    of_slots = profile_slots(slots, scenario.service) if slots else None
    of_packages = profile_packages(packages, scenario) if packages else None
    said = notes.of_slots(of_slots) if of_slots else []
    said += notes.of_packages(of_packages) if of_packages else []
    return Profile(of_slots, of_packages, caveats.of(scenario) + said)
