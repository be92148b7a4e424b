"""The models, for an auditor's reference."""

from rt_platform.models import MODELS, Model
from rt_platform.reports import names
from rt_platform.reports.blocks import Blocks, Table
from rt_platform.reports.section import Results, Section


def _specification(model: Model) -> list[str]:
    speeds = "A speed for each family" if model.by_family else "One speed"
    flag = f" + effect of the {names.inline(names.STATISTICS[model.flag])}" if model.flag else ""
    return [
        names.model(model.name),
        f"{speeds}, correlated with achievement" if model.joint else speeds,
        ("By family" if model.by_family else "One") + (", with a shape" if model.shaped else ""),
        f"Mean + achievement − difficulty{flag}" if model.joint else "Not modelled",
    ]


def _compose(results: Results) -> Blocks:
    yield (
        "In every model, log time varies about the mean log time, plus the item's time "
        "intensity, less the child's speed. It is normal, except in J4, where it may be skewed, "
        "heavy-tailed, and more variable for slower or for faster answers. A rounded time enters "
        "as the interval that it stands for, and a capped one as “at least the cap”. The scales "
        "are fixed by centring item effects on their mean, and the terms' mean traits on zero."
    )
    yield Table(
        "The speed and joint models.",
        ["Model"],
        [],
        [_specification(model) for model in MODELS.values()],
        remarks=["Traits of a sitting", "Residual SD", "Log odds of a right answer"],
        note="Mean log time has a normal prior about log 5 with SD 1, the SDs have exponential "
        "priors, correlations an LKJ(2) prior, and a flag's effect a standard normal one. The J3 "
        "flag marks a time far shorter than T1c expects of that child and item.",
    )


SECTION = Section("Model specifications", _compose)
