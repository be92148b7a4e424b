"""The reader's words for the tables' codes."""

import re

import pandas as pd

from rt_platform.models import POOLED, THETA

FLAGS = {
    "rapid_j2b": "J2b",
    "rapid_j2a": "Legacy",
    "rapid_j2b_lower": "J2b at 4%",
    "rapid_j2b_upper": "J2b at 6%",
}
FIFTHS = {1: "Slowest", 2: "Slow", 3: "Middle", 4: "Fast", 5: "Fastest"}
ROUNDING = {
    "nearest": "rounded to the nearest second",
    "floor": "rounded down to a whole second",
    "ceiling": "rounded up to a whole second",
    "exact": "exact",
}
STATISTICS = {
    "accuracy": "Correct answers",
    "fastest_5": "Fastest 5% of times",
    "fastest_25": "Fastest 25% of times",
    "slowest_25": "Slowest 25% of times",
    "slowest_5": "Slowest 5% of times",
    "rapid_j2a": "Legacy rapid flag",
    "rapid_j2b": "J2b rapid flag",
    "rapid_j3": "J3 rapid flag",
    "rapid_pattern": "Rapid pattern",
    "profile_efficient_accurate": "Efficient and accurate profile",
    "profile_slow_accurate": "Slow and accurate profile",
    "profile_rapid_risk": "Rapid risk profile",
    "profile_slow_low_accuracy": "Slow, low accuracy profile",
}
# What a board calls the assets that a delivery can block.
PARTS = {
    "responses": "The screener's export",
    "late_responses": "The late files",
    "late_files": "A late file",
    "clean_rt_rows": "The recorded times",
    "live_bands": "The live bands",
    "pat_records": "The PAT records",
    "teacher_ratings": "The teacher ratings",
    "roster": "The roster",
    "risk_release": "The release of the risk model",
    "profile_release": "The release of profiles",
}
_PARAMETERS = {
    "b0": "Mean log odds of success",
    "beta0": "Mean log time",
    "sigma_b": "SD of item difficulty",
    "sigma_beta": "SD of item time intensity",
    "gamma_rapid": "Effect of a rapid flag",
    "sigma_rt": "Residual SD of log time",
    "skew": "Skew of log time",
    "tail_weight": "Tail weight of log time",
    "spread_slope": "Growth of its SD with log time",
    "sd_testlet": "SD of probe effect",
    "discrimination": "Discrimination",
    "mu": "Mean attainment",
    "sigma_eta": "SD of attainment",
    "sigma_pat": "PAT noise",
    "sigma_time": "Added noise per 100 days",
    "delta": "PAT type offset",
    "lambda": "Rating slope",
    "alpha": "Rating intercept",
    "tau": "Rating threshold",
}
_PARAMETER = re.compile(r"(\w+)\[(.*?)\]")


def words(code: object) -> str:
    """missing_number as "Missing number"."""
    text = str(code).replace("_", " ")
    return text[:1].upper() + text[1:]


def inline(name: str) -> str:
    """A name within a sentence. One such as "PAT noise" or "J2b" keeps its capital."""
    return name if re.match(r".[A-Z\d]", name) else name[:1].lower() + name[1:]


def level(code: str) -> str:
    """year1 as "Year 1"."""
    return words(re.sub(r"(?<=[a-z]{2})(?=\d+$)", " ", code))


def term(code: str) -> str:
    """2025-T3 as "Term 3"."""
    return re.sub(r"^\d{4}-T", "Term ", code)


def model(code: str) -> str:
    """j2b as "J2b", and pack_a as "Pack A"."""
    return words(code).title() if code.startswith("pack_") else code.replace("_", " ").capitalize()


def trait(code: str) -> str:
    return {THETA: "achievement", POOLED: "pooled speed"}.get(code, f"{inline(words(code))} speed")


def parameter(code: str) -> str:
    """sd_person[theta] as "SD of achievement"."""
    name, _, index = code.removesuffix("]").partition("[")
    if name == "cor":
        return f"Correlation of {' with '.join(map(trait, index.split(',')))}"
    if name == "sd_person":
        return f"SD of {trait(index)}"
    if name == "term_mean":
        when, _, of = index.partition(",")
        return f"Mean {trait(of)} in {term(when)}"
    label = _PARAMETERS.get(name, words(name))
    if index in ("", POOLED):
        return label
    if name == "tau":
        return f"{label} {index}"
    return f"{label}, {level(index) if name in ('mu', 'alpha') else index.replace('_', ' ')}"


def cohort(name: str, year_level: str | None) -> str:
    """A year's default cohort goes by its year level alone."""
    if not year_level:
        return f"Cohort {name}"
    return level(year_level) if name.isdigit() else f"{level(year_level)} ({name})"


def partition(key: str) -> str:
    """A term, a year, or a cohort and year level."""
    name, _, year_level = key.partition(".")
    return cohort(name, year_level) if year_level else term(key)


def part(asset: str, key: str) -> str:
    """Such as "The recorded times, Term 3"."""
    return f"{PARTS.get(asset, f'`{asset}`')}, {partition(key)}"


def with_group(frame: pd.DataFrame) -> pd.DataFrame:
    """Add `group`, the name of each row's cohort and year level, to a table that has them."""
    if "cohort" not in frame:
        return frame
    keys = frame[["cohort", "year_level"]].drop_duplicates()
    named = keys.assign(group=[cohort(*key) for key in keys.to_numpy()]).astype({"group": str})
    return frame.rename(columns={"group": "subgroup"}).merge(named, how="left")


def plain(text: str) -> str:
    """Another asset's sentence, with its codes in words. Dotted policy keys stay as typed."""

    def in_words(found: re.Match[str]) -> str:
        return inline(STATISTICS.get(found[0]) or parameter(found[0].removesuffix("_id")))

    text = _PARAMETER.sub(in_words, text).replace("follow_up", "follow-up")
    text = re.sub(r"(?<![\w-])-(?=\d)", "−", text)
    return re.sub(r"(?<![\w.])(?:[a-z0-9]+(?:_[a-z0-9]+)+|b0|beta0)(?!\.?\w)", in_words, text)


def panels(frame: pd.DataFrame) -> list[str]:
    """Each row's cohort and family, as in "Year 1, arithmetic"."""
    pairs = zip(frame["group"], frame["family"], strict=True)
    return [f"{group}, {inline(words(family))}" for group, family in pairs]


def families(frame: pd.DataFrame) -> list[str]:
    """The same within a sentence, as in "arithmetic (Year 1)"."""
    return [f"{inline(words(row.family))} ({row.group})" for row in frame.itertuples()]


def place_of(code: str) -> tuple[int, bool, str]:
    """Sorts parameters into reading order, achievement before speed."""
    name, _, index = code.partition("[")
    order = ["sd_person", "cor", "term_mean", *_PARAMETERS]
    return order.index(name) if name in order else len(order), not index.startswith(THETA), index
