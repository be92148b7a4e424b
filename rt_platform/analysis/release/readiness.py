"""What could be released on a year's evidence: what each candidate lacks, or the lines to paste."""

from collections.abc import Iterator, Sequence
from shlex import quote

import pandas as pd

from rt_platform.analysis.evidence.assessment import PROFILES
from rt_platform.analysis.evidence.tables import RELEASE
from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.analysis.release.tables import RISK
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.template import toml_value
from rt_platform.base.schema.partition import Partition


def stands_in_the_way(gates: pd.DataFrame) -> pd.Series:
    return (gates["status"] == NOT_MET) | (gates["must_be_met"] & (gates["status"] != MET))


def readiness(gates: pd.DataFrame) -> pd.DataFrame:
    """For each year level and candidate, its `status`, the gates that it `lacks`, and why.

    The sign-off is the board's own act, so it is among the lines to paste, and is never lacking.
    """
    lacking = stands_in_the_way(gates) & (gates["gate"] != "sign_off")
    rows = []
    for (level, model), own in gates.assign(lacking=lacking).groupby(["year_level", "model"]):
        lacks = own[own["lacking"]]
        status = MET if lacks.empty else NOT_MET if NOT_MET in set(lacks["status"]) else NO_EVIDENCE
        why = " ".join(f"It lacks {row.gate}: {row.evidence}" for row in lacks.itertuples())
        rows.append((level, model, status, tuple(lacks["gate"]), why))
    return pd.DataFrame(rows, columns=["year_level", "model", "status", "lacks", "lacking"])


def as_gates(gates: pd.DataFrame, cohort: Partition, policy: Policy) -> pd.DataFrame:
    """One year level's rows for `evidence_gates`: each gate, and a last one that sums them up."""
    found = readiness(gates)
    summed_up = found.assign(
        gate=RELEASE,
        evidence=found["lacking"].replace("", "It could be released, by its policy_lines."),
        policy_lines=[policy_lines(found.loc[[n]], cohort, policy) or None for n in found.index],
    )
    return pd.concat([gates, summed_up])


def policy_lines(found: pd.DataFrame, cohort: Partition, policy: Policy) -> str:
    """The entries that release all that is ready in `readiness`, from the next year on."""
    entries = list(_entries(found[found["status"] == MET]))
    if not entries:
        return ""
    year, name = int(cohort.year) + 1, f"from-{cohort.cohort}"
    approval = ['"Assessment board"  # who decided', f"{year}-01-01  # and when"]
    frozen, scored_by = policy.calibration.frozen, f'"{year}" = {toml_value(name)}'
    lines = [f"# First: rt-platform freeze {quote(cohort.cohort)} {quote(name)}"]
    if str(year) in frozen:
        lines = [f"# calibration.frozen must name, for {year}, one frozen from {cohort.cohort}."]
    elif frozen:  # TOML refuses a second heading
        lines += [f"# Then add under [calibration.frozen]: {scored_by}"]
    else:
        lines += ["[calibration.frozen]", scored_by]
    for release, levels, labels in entries:
        lines += [
            "",
            f"[release.{release}]  # in place of any earlier one",
            f'from_term = "{year}-T1"',
        ]
        lines += [f"year_levels = {toml_value(levels)}"]
        lines += [f"labels = {toml_value(labels)}"] * bool(labels)
        lines += [f"approved_by = {approval[0]}", f"date = {approval[1]}"]
        if labels and PROFILES not in policy.evidence.sign_off:
            lines += ["", "[evidence.sign_off.profiles]"]
            lines += [f"name = {approval[0]}", f"date = {approval[1]}"]
    return "\n".join(lines)


def _entries(ready: pd.DataFrame) -> Iterator[tuple[str, list[str], Sequence[str]]]:
    """One entry has the same labels in each of its year levels, so the fullest set is offered."""
    is_risk = ready["model"] == RISK
    if is_risk.any():
        yield RISK, list(ready["year_level"][is_risk]), []
    by_level = {level: set(own) for level, own in ready[~is_risk].groupby("year_level")["model"]}
    if labels := max(by_level.values(), key=len, default=None):
        yield PROFILES, [level for level, own in by_level.items() if own >= labels], sorted(labels)
