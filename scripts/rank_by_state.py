"""Would ranking forecasts by the state after the last step help? It needs Java, for METEOR.

    python scripts/rank_by_state.py text/tasty-dev.jsonl.xz [RECIPES]

The five best sentences are parsed and resolved. Each of four signs that one fits the state is then added to its
agreement with the other samples, at each of several weights, and the winner is scored against the present choice.
"""

import sys
from collections import defaultdict
from pathlib import Path

from forestep import api, foresight, pipeline
from forestep.anticipation.consensus import agreement, repeats
from forestep.anticipation.prompt import item_name
from forestep.document import Forecast, Step
from forestep.evaluation.figures import difference, percentage
from forestep.evaluation.sentences import METEOR, measure
from forestep.language.state import MADE_THINGS, Mention
from forestep.models import Models
from forestep.readers.datasets import read_dataset

CANDIDATES, WEIGHTS = 5, (0.005, 0.02, 0.1)


def signs(step, state):
    there = {thing.action for thing in state.things} | {action.id for action in step.actions}
    found = {
        "takes an unused ingredient": any(e.ingredient in state.unused for e in step.entities),
        "works on something that exists": any(e.origin in there for e in step.entities),
        "names nothing that is gone or was never made": not any(
            (e.origins and e.origin not in there) or (not e.origins and Mention.of(e).head in MADE_THINGS)
            for e in step.entities
        ),
    }
    return found | {"all three": sum(found.values())}


def candidates(document, models):
    """The present choice first, and then the others by their agreement."""
    observed = [step.text for step in document.steps]
    draw = models.forecaster.draw(document, observed)
    agreed = dict(
        zip(draw.sentences, agreement(draw.sentences, list(map(item_name, document.ingredients))), strict=True)
    )
    first = models.forecaster.choose(document, observed, draw).steps[0].text
    others = [t for t in sorted(agreed, key=agreed.get, reverse=True) if t != first and agreed[t] <= agreed[first]]
    return {text: agreed[text] for text in [first, *(t for t in others if not repeats(t, observed))][:CANDIDATES]}


def main(data, recipes=20):
    models, rows = Models(), defaultdict(list)
    for recipe in read_dataset([Path(data)])[: int(recipes)]:
        totals = defaultdict(float)
        for seen in range(1, len(recipe.steps)):
            document = api.load({"ingredients": recipe.ingredients, "steps": [s.text for s in recipe.steps[:seen]]})
            pipeline.run(document, models, {"parse", "resolve"})
            agreed = candidates(document, models)
            steps = [Step(text=text) for text in agreed]
            foresight.parse_forecast(document, forecast := Forecast(steps=[], alternatives=steps), models)
            foresight.resolve_forecast(document, forecast, models)
            scores = [row[METEOR][0] for row in measure([(text, recipe.steps[seen].text) for text in agreed], (), ())]
            fits = [signs(step, document.steps[-1].state_after) for step in forecast.alternatives]
            totals["as it is"] += scores[0]
            for name, weight in ((name, weight) for name in fits[0] for weight in WEIGHTS):
                ranks = [own + weight * fit[name] for own, fit in zip(agreed.values(), fits, strict=True)]
                totals[f"{name}, {weight}"] += scores[ranks.index(max(ranks))]
        for name, total in totals.items():
            rows[name].append((total, len(recipe.steps) - 1))
    plain = rows.pop("as it is")
    print(f"{sum(count for _, count in plain)} steps, METEOR as it is: {percentage(plain):.2f}")
    for name, tallies in rows.items():
        print(f"{name}: {difference(list(zip(tallies, plain, strict=True))):+.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
