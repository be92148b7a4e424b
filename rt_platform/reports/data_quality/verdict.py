"""Are the year's data sound?"""

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.reports import names
from rt_platform.reports.blocks import Answer
from rt_platform.reports.data_quality import changes, coverage, deliveries
from rt_platform.reports.section import Results


def answer(results: Results) -> Answer:
    year = results.inputs.partition.year
    doubts = [*coverage.shortfalls(results), *changes.warnings_in_words(results)]
    if terms := deliveries.terms_with_rows_set_aside(results):
        doubts.append(f"rows were set aside ({terms})")
    grounds = f"{names.words('; '.join(doubts))}." if doubts else ""
    ask = (
        f"Ask for what is missing, or why it changed. `rt-platform status --partition {year}` "
        "gives each warning, and the school lists show who was not assessed."
    )
    if results.blocked():
        return Answer(
            "Some of the data were refused.",
            f"Nothing is computed from them. {grounds}".strip(),
            [
                "Correct what is blocked, or deliver it again. Then run `rt-platform run`.",
                *[ask] * bool(doubts),
            ],
            NOT_MET,
        )
    if doubts:
        return Answer("The data passed their gates, with warnings.", grounds, [ask], NO_EVIDENCE)
    return Answer("The data are sound.", "Every delivered file passed its gates.", [], MET)
