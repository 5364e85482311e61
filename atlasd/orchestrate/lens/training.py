"""Fitting a lens to the older verdicts. The newer ones are left for its trial."""

import time
from collections.abc import Sequence

from atlas_store.errors import AtlasError
from atlasd.orchestrate.lens.scorer import FEATURES, Lens, features
from atlasd.orchestrate.lens.trial import ENOUGH_TASKS
from atlasd.orchestrate.lens.verdicts import Judged


def fit_lens(verdicts: Sequence[Judged]) -> Lens:
    """Learn from the older half of the tasks. It is never refitted on all: that went untried."""
    tasks = list(dict.fromkeys(each.task for each in verdicts))
    older = frozenset(tasks[: len(tasks) // 2])
    examples = [each for each in verdicts if each.task in older]
    good, bad = (len({v.task for v in examples if v.is_good is side}) for side in (True, False))
    if min(good, bad) < ENOUGH_TASKS:
        raise AtlasError(
            f"There are too few verdicts. The lens learns from the older half of the tasks, which "
            f"has {good} with a good change and {bad} with a bad. It needs {ENOUGH_TASKS} each.",
            "Add some with `atlas session rate` or `atlas bench run`.",
        )
    digests = frozenset(each.digest for each in examples)
    return Lens(_weights(examples), time.time(), older, digests)


def _weights(examples: Sequence[Judged]) -> dict[str, float]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler()
    rows = scaler.fit_transform([features(each.shape) for each in examples])
    model = LogisticRegression(class_weight="balanced", max_iter=1000)
    model.fit(rows, [each.is_good for each in examples])
    return dict(zip(FEATURES, map(float, model.coef_[0] / scaler.scale_), strict=True))
