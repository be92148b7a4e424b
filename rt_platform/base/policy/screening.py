"""The standard that the screener is held to, and when a school is told to look again."""

from pydantic import Field

from rt_platform.base.policy.section import Section


class Screening(Section):
    """Judging the screener against end-of-year outcomes. No key here changes a band."""

    min_sensitivity: float = Field(0.7, gt=0, lt=1)
    """The bands should find this share of the children who end the year below P25. Assumed."""
    min_specificity: float = Field(0.8, gt=0, lt=1)
    """They should leave this share of the other children unflagged. Assumed."""
    min_auc: float = Field(0.8, gt=0.5, lt=1)
    """The lower limit of their AUC should reach this. Assumed."""
    min_students: int = Field(30, ge=10)
    """A verdict, a proposed cut or a risk model needs this many children's outcomes. Assumed."""
    second_look_probability: float = Field(0.9, gt=0.5, lt=1)
    """With no frozen risk model, A2 must be this sure that a low-risk child is not. Assumed."""
    stronger_risk: float = Field(0.1, gt=0, lt=0.5)
    """A child at risk may be stronger if a frozen model puts their risk up to this. Assumed."""
    support_risk: float = Field(0.5, ge=0.25, lt=1)
    """A low-risk child may need support if it puts their risk at this or more. Assumed."""
    item_time_cv: float = Field(0.5, ge=0)
    """The SD of a child's time on an item, over its mean, for M0's reliability. Assumed."""
