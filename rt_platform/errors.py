"""Errors whose text is written for the user. That text never holds a student id."""


class PlatformError(Exception):
    """A refusal that the command line prints as it stands, with status 1."""


class InputError(PlatformError):
    """A delivery that cannot be used: the text names the file, row, column and remedy."""


class PolicyError(PlatformError):
    """A policy key that is unknown, impossible or needed and absent."""


class NotCurrentError(PlatformError):
    """A result that is missing, stale, blocked or skipped."""


class DamagedError(PlatformError):
    """A stored file that no longer matches its receipt."""


class ConsentError(PlatformError):
    """A doubt over who has withdrawn. It stops every answer that holds ids."""
