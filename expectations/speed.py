"""The gate on each speed and joint fit."""

from rt_platform.expectations.sampling import gate_rules
from rt_platform.models import MODELS

RULES = gate_rules(*(model.asset for model in MODELS.values()))
