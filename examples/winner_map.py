"""Draw the winner map of two flawed generators, each of which wins at some settings."""

import sys

import graphgauge as gg


def random_graphs(p: float, seed: int) -> gg.GraphSet:
    return gg.datasets.erdos_renyi(400, nodes=20, p=p, seed=seed)


models = {
    "repeats 24 graphs": gg.perturb(random_graphs(0.3, 1), "collapse", 1.0, prototypes=24),
    "a little too dense": random_graphs(0.34, 2),
}
comparison = gg.compare(random_graphs(0.3, 0), models, descriptors=["degree", "clustering"])
print(comparison)
comparison.plot_winners().savefig(sys.argv[1] if sys.argv[1:] else "winner-map.png", dpi=130)
