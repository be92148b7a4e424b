"""Finds the late files that pass the gates together, so that one bad file holds back no other."""

from collections.abc import Callable, Sequence

from rt_platform.base.inputs.inbox import SourceFile


def held_files(
    files: Sequence[SourceFile],
    fault_of: Callable[[Sequence[SourceFile]], str],
    sound: Sequence[SourceFile] = (),
) -> dict[SourceFile, str]:
    """The fault of each file that fails beside the sound ones before it.

    So of two files that contradict each other, the later in `files` is held. Halving finds one bad
    file among a hundred in about a dozen tries.
    """
    if not files or not (fault := fault_of([*sound, *files])):
        return {}
    if len(files) == 1:
        return {files[0]: fault}
    first, second = files[: len(files) // 2], files[len(files) // 2 :]
    held = held_files(first, fault_of, sound)
    return held | held_files(second, fault_of, [*sound, *(f for f in first if f not in held)])
