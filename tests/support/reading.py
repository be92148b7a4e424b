"""What each count on the pages counts: all that a reader needs to set one against another."""

import re
from functools import partial
from itertools import product

import numpy as np

from support.reader import Reader, Sum

BOTH, PAT_ONLY, BACKED, OTHER, NEITHER = EVIDENCE = [
    *("PAT and a rating", "PAT only", "Rating only, in a school with PAT"),
    *("Rating only, in another school", "Neither"),
]
PAT, RATING_ONLY = [BOTH, PAT_ONLY], [BACKED, OTHER]
PACKS = {"Pack A": [*PAT, BACKED], "Pack B": [*PAT, *RATING_ONLY]}
SOURCES = {"PAT and rating": [BOTH], "PAT only": [PAT_ONLY], "Rating only": RATING_ONLY}
HIGH, MODERATE, LOW = BANDS = ["High risk", "Moderate risk", "Low risk"]
FLAGGED = [HIGH, MODERATE]
CUTS = [0, 50, 60, 70, 80]  # a child's probability, down to the nearest threshold
SCORES = [*CUTS, "inconclusive", "unscored"]
OWN, LEFT_OUT = "Scored with their own PAT", "Own PAT left out"


def _distinct(rows, column):
    return list(dict.fromkeys(row[column] for row in rows))


def _values(row, skip):
    return list(row.items())[skip:]


def _from(cut):
    return [one for one in CUTS if one >= cut]


class Year:
    """Reads one year's four pages into one reader, so that any count bears on any other."""

    def __init__(self, pages):
        self.reader = Reader()
        self.screener, self.quality, self.times, self.packs = (
            pages[f"report_{name}"]
            for name in ("screener", "data_quality", "response_times", "outcome_packs")
        )
        self.terms = _distinct(self.quality.rows("Deliveries by term"), "Term")
        self.levels = _distinct(self.screener.rows("Reliability"), "Year level")
        subgroups = self.times.rows("At-risk bands, by subgroup")
        self.subgroups = {}
        for name in _distinct(subgroups, "Subgroup"):
            self.subgroups.setdefault(name.partition(":")[0], ["unlisted"]).append(name)
        self.kinds = {
            "level": self.levels,
            "evidence": EVIDENCE,
            "below": [True, False],
            "same": [True, False],
            "truth": _distinct(self.packs.rows("What decided"), "Source of truth"),
            **self.subgroups,
            **{term: [*BANDS, "no band"] for term in self.terms},
            **{f"band in {pack}": BANDS for pack in PACKS},
            **{f"{scoring} {pack}": SCORES for scoring in (OWN, LEFT_OUT) for pack in PACKS},
        }
        self.everyone = self.reader.population("children", **self.kinds)
        self.tested = self.reader.population("children with PAT", **self.kinds)
        shared = [
            {"level": v, t: b} for v in self.levels for t in self.terms for b in self.kinds[t]
        ]
        for kind in shared + [{f"{OWN} {pack}": score} for pack in PACKS for score in SCORES]:
            self.reader.same(self.tested(**kind), self.everyone(evidence=PAT, **kind))
        self.reads = self.reader.reads

    def children(self, **chosen):
        """Those with PAT are crossed in many more ways, so they have tables of their own."""
        if chosen.get("evidence") == PAT:
            return self.tested(**{k: v for k, v in chosen.items() if k != "evidence"})
        return self.everyone(**chosen)

    def read(self):
        for part in (
            *(self.membership, self.decisions, self.distributions, self.records, self.benchmark),
            *(self.accuracy, self.bands, self.rows, self.speed, self.endings, self.profiles),
            *(self.ratings, self.calibration),
        ):
            part()
        return self.reader

    def partition(self, name, marks, total, width=lambda mark: 1):
        """The bars or bins of one panel and series, which share out a total."""
        part = self.reader.population(name, mark=list(range(len(marks))))
        self.reader.same(part(), total)
        for place, mark in enumerate(marks):
            self.reader.counts(mark["value"] * width(mark), part(mark=place))
        return part

    # The outcome packs.

    def membership(self):
        page, who = self.packs, self.children
        for row in page.rows("by their evidence"):
            evidence = EVIDENCE if row["Evidence"] == "All" else row["Evidence"]
            self.reads(row["Children"], who(evidence=evidence), who())
        for row in page.rows("Children in each pack"):
            for pack, members in PACKS.items():
                kinds = [one for one in members if one in SOURCES.get(row["Group"], members)]
                level = row["Group"] if row["By"] == "Year level" else self.levels
                self.reads(row[pack], who(evidence=kinds, level=level), who(evidence=members))
        for in_b, everyone, in_a in page.said(r"It has (\S+) of (\S+), and Pack A has (\S+)\."):
            self.reads(everyone, who())
            for text, members in zip((in_a, in_b), PACKS.values(), strict=True):
                self.reads(text, who(evidence=members))
        for row in page.rows("Spearman's correlation"):
            rated = [one for one in PACKS[row["Pack"]] if one != PAT_ONLY]
            self.reads(row["Rated children"], who(evidence=rated))
        for row, kinds in zip(
            page.rows("Differences between schools"), ([BOTH, *RATING_ONLY], BOTH), strict=False
        ):
            self.reads(row["Children"], who(evidence=kinds))
        for row in self.quality.rows("Rows of the outcome files"):
            for reason, text in _values(row, 2):  # in no total that is printed
                self.reads(text, self.reader.population((row["File"], reason))())
            kept = {"Roster": who(), "Teacher ratings": who(evidence=[BOTH, *RATING_ONLY])}
            self.reads(row["Kept"], kept.get(row["File"], Sum([("records",)])))

    def scored(self, pack, values, scoring=OWN, **others):
        others.setdefault("evidence", PACKS[pack])
        return self.children(**{f"{scoring} {pack}": values}, **others)

    def decisions(self):
        page, who = self.packs, self.children
        decisions = {"Flagged": _from(60), "For review": 50, "Not flagged": 0}
        for pack, members in PACKS.items():
            everyone = who(evidence=members)
            self.reader.learns(self.scored(pack, "unscored"), 0, 0)
            for row in page.rows("Children by risk band"):
                band = who(evidence=members, **{f"band in {pack}": row["Band"]})
                self.reads(row[pack], band, everyone)
            for row in page.rows("Children by decision"):
                decided = self.scored(pack, decisions.get(row["Decision"], "inconclusive"))
                self.reads(row[pack], decided, everyone)
        for row in page.rows("What each threshold would ask"):
            pack, cut = row["Pack"], int(row["Threshold"][:2])
            conclusive, review = self.scored(pack, CUTS), [n for n in _from(50) if n < cut]
            self.reads(row["Conclusive children"], conclusive)
            self.reads(row["Flagged"], self.scored(pack, _from(cut)), conclusive)
            self.reads(row["For review"], self.scored(pack, review), conclusive)
        in_a = partial(who, evidence=PACKS["Pack A"])
        for row in page.rows("Agreement on the children in both packs"):
            self.reads(row["Children"], in_a())
        for row in page.rows("decision depends on the pack"):
            self.reads(row["Children"], in_a(same=row["Decision"] != "Different"), in_a())
        for text in page.said(r"The decision changes for (.*?) children"):
            self.reads(text, in_a(same=False))

    def distributions(self):
        for title, members in {
            "Estimated attainment": None,
            "The probability of being below P25": None,
            "The difference in attainment between the packs": PACKS["Pack A"],
            "How far PAT sittings are from the end of the year": PAT,
        }.items():
            for (level, pack), marks in _by_series(self.packs.marks(title)).items():
                total = self.children(level=level, evidence=members or PACKS[pack])
                self.partition((title, level, pack), marks, total)
        boxes = self.packs.marks("Uncertainty by kind of evidence")
        drawn = {(box["panel"], box["series"], box["label"]) for box in boxes}
        for level, pack, source in product(self.levels, PACKS, SOURCES):
            who = self.children(level=level, evidence=list({*SOURCES[source]} & {*PACKS[pack]}))
            self.box((level, pack, source) in drawn, who)

    def ratings(self):
        """A box is drawn only for enough children."""
        boxes = self.packs.marks("Estimated attainment by teacher's rating")
        drawn = {(box["panel"], box["series"], box["label"]) for box in boxes}
        for level, pack in product(self.levels, PACKS):
            who = self.reader.population(("rated", level, pack), rating=list("12345"))
            rated = [one for one in PACKS[pack] if one != PAT_ONLY]
            self.reader.same(who(), self.children(level=level, evidence=rated))
            for rating in "12345":
                self.box((level, pack, rating) in drawn, who(rating=rating))

    def box(self, is_drawn, who):
        return self.reader.learns(who, 11) if is_drawn else self.reader.withholds(who)

    def calibration(self):
        for (scoring, pack), dots in _by_series(
            self.packs.marks("Calibration of the packs")
        ).items():
            kinds = {"dot": list(range(len(dots))), "below": [True, False]}
            who = self.reader.population(("calibration", scoring, pack), **kinds)
            for below in kinds["below"]:
                judged = self.scored(pack, CUTS, scoring, evidence=PAT, below=below)
                self.reader.same(who(below=below), judged)
            for place, dot in enumerate(dots):
                self.reads(dot["text"], who(dot=place, below=True), who(dot=place))

    def records(self):
        types, frames = self.packs.rows("PAT types"), self.packs.rows("frame by frame")
        names = _distinct(types, "PAT type")
        who = self.reader.population("records", type=[*names, "unlisted"], level=self.levels)
        listed = {(row["PAT type"], row["Year level"]): row["Records"] for row in frames}
        for row in types:
            self.reads(row["Records"], who(type=row["PAT type"]))
            for level in self.levels * (row["In the packs"] == "Accepted"):
                text = listed.get((row["PAT type"], level), "10 or fewer")
                self.reads(text, who(type=row["PAT type"], level=level))
        for row in self.packs.rows("What decided"):
            anchored = partial(self.children, evidence=PAT)
            self.reads(row["Children with PAT"], anchored(truth=row["Source of truth"]), anchored())
            judged = partial(self.scored, "Pack B", CUTS, evidence=PAT)
            self.reads(row["Conclusive in Pack B"], judged(truth=row["Source of truth"]), judged())

    def benchmark(self):
        page = self.packs
        for row in page.rows("Who is judged"):
            who = partial(self.scored, row["Pack"], scoring=row["Scoring"], evidence=PAT)
            self.reads(row["With PAT"], self.children(evidence=PAT))
            # With its own PAT every child has a score; without it, every child with a rating.
            unscored = Sum() if row["Scoring"] == OWN else self.children(evidence=PAT_ONLY)
            self.reader.same(who("unscored"), unscored)
            self.reads(row["No rating to score from"], unscored)
            self.reads(row["Inconclusive"], who("inconclusive"))
            self.reads(row["Of those, below P25"], who("inconclusive", below=True))
            self.reads(row["Judged"], who(CUTS))
        for scoring in (OWN, LEFT_OUT):
            name = f": {scoring[0].lower()}{scoring[1:]}"
            for row in page.rows(f"at each threshold{name}") + page.rows(f"in use{name}"):
                level = row.get("Year level", self.levels)
                who = partial(self.scored, row["Pack"], scoring=scoring, evidence=PAT, level=level)
                self._matrix(row, who)
            for row in page.rows(f"both packs judge{name}"):
                both = {f"{scoring} Pack A": CUTS, "evidence": PAT}
                self._matrix(row, partial(self.scored, "Pack B", scoring=scoring, **both))
        for text in page.said(r"Both packs judge (\S+) children"):
            both = {f"{LEFT_OUT} {pack}": CUTS for pack in PACKS}
            self.reads(text, self.children(evidence=PAT, **both))
        said = [text for text in page.sentences if "exact counts decide" in text]
        small = [s for s in (OWN, LEFT_OUT) if page.rows(f"judge: {s[0].lower()}{s[1:]}")]
        for scoring, text in zip(small, said, strict=True):
            self._comparisons(scoring, text)

    def _matrix(self, row, who):
        flagged = _from(int(row.get("Threshold", "60")[:2]))
        cleared = [cut for cut in CUTS if cut not in flagged]
        # Its rates are worked out from these four counts as printed, so they add nothing.
        self.reads(row["Rightly flagged"], who(flagged, below=True))
        self.reads(row["Wrongly flagged"], who(flagged, below=False))
        self.reads(row["Missed"], who(cleared, below=True))
        self.reads(row["Rightly cleared"], who(cleared, below=False))

    def _comparisons(self, scoring, text):
        step = self.reader.step
        ends = {"more": (step, np.inf), "fewer": (-np.inf, -step)}
        ends["about as many"] = 1 - step, step - 1
        who = partial(self.scored, scoring=scoring, evidence=PAT)
        pattern = r"(Pack A|At [^P]*)[^.]*finds (.*?), and flags (.*?) wrongly"
        for subject, *words in re.findall(pattern, text):
            for below, said in zip((True, False), words, strict=True):
                a, b = (partial(who, pack, below=below) for pack in PACKS)
                gaps = [b(_from(int(n))) - b(_from(60)) for n in re.findall(r"\d+", subject)]
                in_a, in_b = ({f"{scoring} {pack}": CUTS} for pack in PACKS)
                for gap in gaps or [a(_from(60), **in_b) - b(_from(60), **in_a)]:
                    self.reader.learns(gap, *ends[said])

    # The screener.

    def banded(self, row, bands=BANDS, **others):
        return self.children(level=row["Year level"], **{row["Term"]: bands}, **others)

    def most_banded(self, level, term):
        rows = self.screener.rows("Reliability")
        (text,) = (
            row["Children"] for row in rows if (row["Year level"], row["Term"]) == (level, term)
        )
        return int(re.sub("[≈,]", "", text)) + self.reader.step // 2

    def accuracy(self):
        page = self.screener
        for row in page.rows("The bands against each criterion"):
            evidence = PAT if row["Criterion"].startswith("PAT") else PACKS["Pack B"]
            who = partial(self.banded, row, evidence=evidence)
            self._rates(row, who, who(FLAGGED))
            if row["Criterion"] == "PAT, counted":
                behind, rest = who(below=True), who(below=False)
                self.reads(row["Behind"], behind, who())
                self.reads(row["Found, of those behind"], who(FLAGGED, below=True), behind)
                self.reads(row["Unflagged, of the rest"], who(LOW, below=False), rest)
                self.reads(row["Flags that were right"], who(FLAGGED, below=True), who(FLAGGED))
                if row["Found, of those behind"] == "too few":
                    self.reader.learns(behind, 0, 20)
        for row in page.rows("The bands within each subgroup"):
            subgroup = {row["Subgroup"].partition(":")[0]: row["Subgroup"]}
            who = partial(self.banded, row, evidence=PAT, **subgroup)
            self._rates(row, who, who(FLAGGED))
        for row in page.rows("Other rules"):
            if row["Rule"] == "High risk only":
                who = partial(self.banded, row, evidence=PAT)
                self.reads(row["Flagged"], who(HIGH), who())
            elif row["Rule"] == "At risk twice running":
                before = self.terms[self.terms.index(row["Term"]) - 1]
                who = partial(self.banded, row, evidence=PAT)
                twice = who(FLAGGED, **{before: FLAGGED})
                self.reads(row["Flagged"], twice, who(**{before: BANDS}))
        coverage = page.rows("resemble the rest")
        outcomes = {"PAT": PAT, "A rating only": RATING_ONLY, "None": NEITHER}
        listed = {(row["Year level"], row["Term"], row["Outcome"]): row for row in coverage}
        for sitting in page.rows("Reliability"):
            self.reads(sitting["Children"], self.banded(sitting))
            for outcome, evidence in outcomes.items():
                who = partial(self.banded, sitting, evidence=evidence)
                if row := listed.get((sitting["Year level"], sitting["Term"], outcome)):
                    self.reads(row["Children"], who())
                    self.reads(row["Flagged"], who(FLAGGED), who())
                else:
                    self.reader.withholds(who())

    def _rates(self, row, who, flagged):
        self.reads(row["Children"], who())
        self.reads(row["Flagged"], flagged, who())
        names = ("Behind", "Found, of those behind", "Unflagged, of the rest")
        rates = [re.match(r"(\d+)%", row[name]) for name in names]
        if "counted" not in row.get("Criterion", "") and all(rates):
            # A model's rates are not rounded to steps, and together give the share flagged.
            behind, found, cleared = np.meshgrid(*(np.add(int(r[1]), [-0.5, 0.5]) for r in rates))
            share = (behind * found + (100 - behind) * (100 - cleared)) / 10_000
            self.reader.learns(flagged - share.min() * who())
            self.reader.learns(share.max() * who() - flagged)

    def bands(self):
        def pair(row):
            before, after = (f"Term {n}" for n in re.findall(r"\d", row["Terms"]))
            return before, partial(self.banded, row | {"Term": after})

        for row in self.screener.rows("How children moved"):
            before, who = pair(row)
            for band in BANDS:
                self.reads(row[f"Now {band.lower()}"], who(band, **{before: row["Band before"]}))
        for row in self.screener.rows("The same children's growth"):
            before, who = pair(row)
            self.reads(row["Children"], who(**{before: BANDS}))
        for row in self.quality.rows("Deliveries by term"):
            delivered = self.reader.population(("delivered", row["Term"]))()
            self.reads(row["Children"], delivered)
            self.reader.learns(delivered - self.children(**{row["Term"]: BANDS}))

    # Rows and sittings.

    def rows(self):
        by_reason, by_probe = (self.quality.rows(f"{w} rows by") for w in ("Delivered", "clean"))
        reasons = _distinct(by_reason, "Reason")[:-1]
        probes = list(dict.fromkeys((row["Year level"], row["Probe"]) for row in by_probe))
        who = self.reader.population("rows", term=self.terms, reason=reasons, probe=probes)
        for row in self.quality.rows("Deliveries by term"):
            self.reads(row["Rows delivered"], who(term=row["Term"]))
        for row in by_reason:
            reason = reasons if row["Reason"] == "Delivered" else row["Reason"]
            for term in self.terms:
                self.reads(row[term], who(term=term, reason=reason), who(term=term))
        for bar in self.quality.marks("What became of the delivered rows"):
            self.reader.counts(bar["value"], who(term=bar["panel"], reason=bar["label"]))
        listed = {(row["Term"], (row["Year level"], row["Probe"])): row for row in by_probe}
        families = self.times.rows("Task families")
        timed = {p: f["Family"] for f in families for p in f["Probes"].split(", ") if "≈" in str(f)}
        for term, probe in product(self.terms, probes):
            own = partial(who, term=term, probe=probe)
            if row := listed.get((term, probe)):
                self.reads(row["Delivered"], own())
                self.reads(row["Excluded"], own(reason=reasons[1:]), own())
            if row and probe[1] in timed:
                self.reads(row["Clean"], own(reason="Clean"))
            else:  # no row of an untimed probe is clean
                self.reader.learns(own(reason="Clean") if row else own(), 0, 0)
                self.reader.is_no_secret(own() - own(reason=reasons[1:]))

        def clean(family, levels):
            own = [p for p in probes if timed.get(p[1]) == family and p[0] in levels]
            return who(probe=own, reason="Clean")

        for text in self.quality.said(r"That is (.*?) rows"):
            self.reads(text, who(reason="Clean"))
        for row in families:
            self.reads(row["Clean rows"], clean(row["Family"], self.levels))
        bins = _by_series(self.times.marks("Recorded times, with each family's rapid threshold"))
        for row in self.times.rows("Rapid thresholds"):
            total = clean(row["Family"], [row["Year level"]])
            self.reads(row["Clean rows"], total)
            panel = f"{row['Year level']}, {row['Family'].lower()}"
            self.partition(panel, bins[panel, ""], total, lambda bin: bin["end"] - bin["start"])

    def speed(self):
        for text in self.times.said(r"a sample of \S+ of (\S+) person"):
            self.reads(text, self.reader.population(("calibrated", text))())
        rows = self.times.rows("by fifth of T1b speed")
        for level in self.levels:
            own = [row for row in rows if row["Year level"] == level]
            yes_or_no = dict.fromkeys(["m0", "a2", "accurate"], (True, False))
            who = self.reader.population(level, fifth=_distinct(own, "Speed fifth"), **yes_or_no)
            self.reader.learns(who(), 0, sum(self.most_banded(level, t) for t in self.terms))
            for row in own:
                fifth = partial(who, fifth=row["Speed fifth"])
                self.reads(row["Live bands (M0)"], fifth(m0=True), fifth())
                self.reads(row["Bands from A2"], fifth(a2=True), fifth())
                accurate = row["Accurate, of those at risk in M0"]
                self.reads(accurate, fifth(m0=True, accurate=True), fifth(m0=True))
        for row in self.times.rows("Scores that move"):
            moves = dict(_values(row, 3))
            name = "scores", row["Year level"], row["Speed fifth"]
            who = self.reader.population(name, **dict.fromkeys(moves, (True, False)))
            self.reads(row["Scores"], who())
            for method, text in moves.items():
                self.reads(text, who(**{method: True}), who())

    def endings(self):
        reach = self.times.rows("How far children get")
        for row in self.times.rows("Sittings by how they ended"):
            states, place = dict(_values(row, 2)), (row["Year level"], row["Probe"])
            who = self.reader.population(place, state=list(states), term=self.terms)
            for state, text in states.items():
                self.reads(text, who(state=state))
            for term in (one for one in reach if (one["Year level"], one["Probe"]) == place):
                sat = who(term=term["Term"], state=list(states)[1:])
                self.reads(term["Children"], sat)
                self.reads(
                    term["Finished the probe"], who(term=term["Term"], state="Finished"), sat
                )
                self.reader.learns(
                    who(term=term["Term"]), 0, self.most_banded(place[0], term["Term"])
                )
            if own := [one["Term"] for one in reach if (one["Year level"], one["Probe"]) == place]:
                self.reader.learns(who(term=[t for t in self.terms if t not in own]), 0, 0)
        for row in self.times.rows("Sittings by number-line style"):
            for style, text in _values(row, 1):
                self.reads(text, self.reader.population((row["Year level"], style))())

    def profiles(self):
        page = self.times
        surface = _by_series(page.marks("Sittings by accuracy and speed"))
        bars = _by_series(next(f for f in page.figures if "audit only" in f.description).records)
        for row in page.rows("Sittings in each audit cohort"):
            level, family, cohorts = row["Year level"], row["Family"], dict(_values(row, 3))
            flags = [
                one
                for one in page.rows("Sittings by profile")
                if (one["Year level"], one["Family"]) == (level, family)
            ]
            who = self.reader.population(
                (level, family),
                **dict.fromkeys(cohorts, (True, False)),
                **{one["Flag"]: list(one)[3:] for one in flags},
            )
            self.reads(row["Sittings"], who())
            for cohort, text in cohorts.items():
                self.reads(text, who(**{cohort: True}), who())
            for one in flags:
                for profile, text in _values(one, 3):
                    self.reads(text, who(**{one["Flag"]: profile}))
            for bar in bars[level, family]:
                self.reader.counts(bar["value"], who(J2b=bar["label"]))
            # The grid has only the sittings with enough clean rows.
            placed = self.reader.population((level, family, "placed"))()
            self.reader.learns(who() - placed)
            panel = f"{level}, {family.lower()}"
            cell = self.partition((panel, "grid"), surface[panel, ""], placed)
            for place, mark in enumerate(surface[panel, ""]):
                corners = {("High", "Slowest"): "Slow and accurate"}
                corners["Low", "Fastest"] = "Fast, low accuracy"
                if cohort := corners.get((mark["row"], mark["label"])):
                    self.reader.same(cell(mark=place), who(**{cohort: True}))


def _by_series(marks):
    found = {}
    for mark in marks:
        found.setdefault((mark["panel"], mark["series"]), []).append(mark)
    return found
