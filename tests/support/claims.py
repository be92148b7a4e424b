"""The pages' claims in words, each beside what the page's own tables make of it.

Each is given as its topic, what is said and what the tables show. The last two must be equal.
"""

import re

from support.agreement import ADJUSTED, figure_of, values_in

PLACES = r"((?:(?:Foundation|Year \d) \(terms? [^)]*\)(?:, | and )?)+)"


def _items(words):
    return set(filter(None, re.split(", | and ", " and ".join(words))))


def _places(page, words):
    """The year levels and terms that stand for the # in some words."""
    return {
        (level, f"Term {term}")
        for text in page.said(words.replace("#", PLACES))
        for level, terms in re.findall(r"(Foundation|Year \d) \(terms? ([^)]*)\)", text)
        for term in re.findall(r"\d", terms)
    }


def _sittings(rows):
    return {(row["Year level"], row["Term"]) for row in rows}


def _holds(page, claim):
    """An open question starts "That", and so does not match."""
    return bool(page.said(f"^{claim}"))


def _column(page, caption, column, place=0):
    """A column's values, or with `place` 1 and 2 the ends of their intervals."""
    found = (values_in(row[column]) for row in page.rows(caption))
    return [figure_of(own[place]) for own in found if len(own) > place]


def _clear(topic, said, rows, column, key):
    """What is called clearly above zero. A lower end that is printed as zero may be either."""
    lower = {key(row): figure_of(v[1]) for row in rows if len(v := values_in(row[column])) > 2}
    unsure = {place for place, end in lower.items() if end == 0}
    return topic, said - unsure, {place for place, end in lower.items() if end > 0}


def _sitting(row):
    return row["Year level"], row.get("Term") or f"Term {row['Terms'][-1]}"


def screener(page):
    judged = [row for row in page.rows("each criterion") if ADJUSTED.items() <= row.items()]
    short, open_, met = (
        _sittings(row for row in judged if row["Standard"].startswith(word))
        for word in ("Not met", "Undecided", "Met")
    )
    fails = bool(re.search("does not meet|only in part", page.verdict[0]))
    yield "the headline", fails, bool(short)
    yield "a pass", page.verdict[0] == "The screener meets the standard.", met == _sittings(judged)
    said = _places(page, "clearly fall short in #") | _places(page, "In # it clearly falls short")
    yield "where it falls short", said, short
    said = _places(page, "In # the evidence does not") | _places(page, "In # the bands fall short")
    yield "where it is undecided", said, open_
    uppers = [figure_of(values_in(row["Found, of those behind"])[2]) for row in judged]
    if page.said("they find too few"):
        yield "finding too few", True, min(uppers) <= 70
    for name, score in (("The risk model", "Risk model"), ("A2", "IRT score (A2)")):
        rows = [row for row in page.rows("Each score") if row["Score"] == score]
        said = _places(page, f"^{name} finds more .* clear only in #")
        said = said or (_sittings(rows) if _holds(page, f"{name} finds more") else set())
        yield _clear(f"{name}'s gain", said, rows, "Points more than the band", _sitting)
    said = _places(page, "In #, flagged children did better")
    yield _clear("teaching", said, page.rows("The jump"), "PAT points gained", _sitting)
    said = _places(page, "clearly rose in #")
    yield _clear("growth", said, page.rows("children's growth"), "Growth", _sitting)
    for loss, gain in page.said(r"a loss of (\S+) PAT points to a gain of (\S+)\."):
        lower, upper = (_column(page, "The jump", "PAT points gained", end) for end in (1, 2))
        yield "the jump's reach", (-figure_of(loss), figure_of(gain)), (min(lower), max(upper))
    for n in page.said(r"Of (\d+) items, none looks"):
        yield "the items", int(n), sum(_column(page, "Each probe's items", "Items"))


def _convergence(page):
    rows = page.rows("Sampler diagnostics")
    passed = all(row["Status"] == "Pass" for row in rows)
    yield "convergence", _holds(page, "Every fit converged"), passed
    for r_hat in page.said(r"the largest R-hat is (\S+)\."):
        yield "R-hat", float(r_hat), max(float(row["Largest R-hat"]) for row in rows)


def _share(part, total, places=0):
    return f"{part / total:.{places}%}"


def data_quality(page):
    rows = page.rows("Deliveries by term")
    passed = {row["Term"] for row in rows if list(row.values())[3:] == ["Passed"] * 3}
    yield "the gates", _items(page.said("^(.*) passed every gate")), passed
    yield "consistency", _holds(page, "The terms are consistent"), not page.rows("arnings.")
    by_reason = {row["Reason"]: list(row.values())[1:] for row in page.rows("rows by reason")}
    clean, delivered = (sum(map(figure_of, by_reason[name])) for name in ("Clean", "Delivered"))
    for said in page.said(r"(\S+)% of delivered rows can enter"):
        yield "the clean share", True, abs(float(said) - 100 * clean / delivered) < 0.6
    lost = sum(figure_of(n) for r in ("No recorded time", "Time of zero") for n in by_reason[r])
    for said in page.said(r"(\S+)% of scored, timed answers lost"):
        yield "the lost share", True, abs(float(said) - 100 * lost / (lost + clean)) < 0.2


def response_times(page):
    yield from _convergence(page)
    gates = page.rows("each model at each gate")
    for model, said in page.said(r"The nearest, (\S+), has yet to meet these: (.*)\."):
        unmet = {row["Gate"].lower() for row in gates if row[model] not in ("Met", "–")}
        yield "the nearest model", _items([said]), unmet
    checks = page.rows("Predictive checks passed")
    failing = {row["Model"] for row in checks if row["Family statistics that fail"] != "None"}
    said = _items(page.said("A predictive check fails for (.*), chiefly"))
    yield "the checks", {row["Model"] for row in checks} if "every model" in said else said, failing
    waiting = {row["Probe"] for row in page.rows("deferred probe") if row["Checks"] != "Met"}
    yield "the deferred probes", _items(page.said(r"on times are not met by (.*)\.")), waiting
    stable = min(_column(page, "children in two terms", "Correlation of T1c speeds")) >= 0.5
    yield "stability", _holds(page, "A child's speed carries over"), stable
    m0, a2 = (
        [figure_of(values_in(row[column])[-1]) for row in page.rows("fifth of T1b")[::5]]
        for column in ("Live bands (M0)", "Bands from A2")
    )
    if _holds(page, r"The live bands are harder on slow children\."):
        yield "slow children", True, all(one > other for one, other in zip(m0, a2, strict=True))
    states = page.rows("how they ended")
    timed_out, stopped = (
        sum(figure_of(row[state]) for row in states) for state in ("Timed out", "Stopped early")
    )
    if _holds(page, "Most unfinished sittings ran out"):
        yield "endings", True, timed_out > stopped
    for labels in ("At-risk bands", "Adverse profiles"):
        met = all(row["Limit"] == "Met" for row in page.rows(f"{labels}, by subgroup"))
        yield f"the fairness of {labels}", _holds(page, f"{labels} fall evenly"), met
    gains = {
        (row["Comparison"].removesuffix(" over A2"), row["Year level"]): row["Gain in Brier score"]
        for row in page.rows("among conclusive")
    }
    for said in page.said(r"A2 is improved on by (.*)\."):
        for helper in re.findall(r"(\w+) \((.*?)\)", said):
            yield "speed's gain", True, figure_of(values_in(gains[helper])[1]) >= 0
    for said in page.said(r"Scoring them as wrong moves (\S+)%"):
        moved, scores = (sum(_column(page, "that move", c)) for c in ("Scored as wrong", "Scores"))
        yield "the scores that move", True, abs(float(said) - 100 * moved / scores) < 1.5
    slow = [
        figure_of(row["Slow and accurate"]) / figure_of(row["Sittings"])
        for row in page.rows("each audit cohort")
    ]
    for said in page.said(r"They make up (\d+)% to (\d+)% of sittings"):
        yield "the slow and accurate", said, (f"{100 * min(slow):.0f}", f"{100 * max(slow):.0f}")


def outcome_packs(page):
    yield from _convergence(page)
    close = min(_column(page, "in both packs", "Pearson")[:1]) >= 0.98
    yield "attainment", _holds(page, "The packs agree on attainment"), close
    if page.verdict[0] == "The packs agree on the same children.":
        yield "the same children", True, "at most 5% of them" in page.verdict[1]
    for covered, in_b, everyone in page.said(r"covers (\d+%) .* It has (\S+) of (\S+),"):
        yield "the share covered", covered, _share(figure_of(in_b), figure_of(everyone))
    leaning = {
        re.sub(r",.*| \d$", "", name).lower()
        for row in page.rows("Sensitivity to the priors")
        for name in row["Estimates that lean on their prior"].split("; ")
    }
    said = {name.lower() for name in _items(page.said(r"lean on assumed priors: (.*)\."))}
    yield "the priors", said, leaning - {"none"}


def index(answers, pages):
    """The index repeats each page's verdict, and what each candidate lacks."""
    for question, asset in (
        ("Does the screener work?", "report_screener"),
        ("May speed be reported?", "report_response_times"),
    ):
        verdict = pages[asset].verdict
        yield question, answers[question], " ".join(verdict[:2])[: len(answers[question])]
        yield f"{question} What next?", True, verdict[2] in answers["What must be done?"]
    is_sound = pages["report_data_quality"].verdict[0] == "The data are sound."
    if answers["Is this year sound?"].startswith("Yes."):
        yield "soundness", True, is_sound
    said = {
        (level, candidate.strip("“”"), lacks)
        for levels, who, lacks in re.findall(
            r"In ([^.]*?), ([^.]*?) falls? short on (.*?)\.", answers["What could be released?"]
        )
        for level in _items([levels])
        for candidate in re.findall("the risk model|“.*?”", who)
    }
    rows = pages["report_screener"].rows("could release")
    shown = {(row["Year level"], row["Candidate"].lower(), row["What it lacks"]) for row in rows}
    yield "what is lacking", said, {one for one in shown if not one[2].startswith("Nothing")}


OF_PAGE = {
    "report_screener": screener,
    "report_data_quality": data_quality,
    "report_response_times": response_times,
    "report_outcome_packs": outcome_packs,
}
