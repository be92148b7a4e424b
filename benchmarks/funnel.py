"""How often a school stands out on the page of schools, by chance and by real need."""

import numpy as np

from tests.support.schools import compared, listed


def main() -> None:
    for n_schools, years in ((6, 300), (1500, 3)):
        for class_sd in (0, 0.2, 0.3):
            alike, needy = [], []
            for seed in range(years):
                sizes = np.random.default_rng(seed).integers(5, 200, n_schools)
                found = compared(listed(sizes, seed, class_sd=class_sd))
                alike += list((found["need"] != 0) | (found["change"] != 0))
                is_needy = np.arange(n_schools) % 30 == 0
                rows = listed(np.where(is_needy, 100, sizes), seed, 0.25 * (1 + is_needy), class_sd)
                names = [f"School {number + 1}" for number in np.flatnonzero(is_needy)]
                needy += list(compared(rows).loc[names, "need"] == 1)
            print(
                f"{n_schools} schools, class SD {class_sd}: {np.mean(alike):.1%} of alike schools "
                f"stand out, and {np.mean(needy):.0%} of those with twice the share"
            )


if __name__ == "__main__":
    main()
