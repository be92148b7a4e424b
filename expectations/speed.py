"""The gate on each speed and joint fit."""

from rt_platform.expectations.sampling import gate_rules, item_rules
from rt_platform.models import MODELS

_FITS = [model.asset for model in MODELS.values()]

RULES = (*gate_rules(*_FITS), *item_rules(*_FITS))
