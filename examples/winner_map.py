"""Draw the README's picture: two flawed generators, each of which wins at some settings."""

import sys

import graphgauge as gg


def random_graphs(p: float, seed: int) -> gg.GraphSet:
    return gg.datasets.erdos_renyi(100, nodes=20, p=p, seed=seed)


models = {
    "repeats 12 graphs": gg.perturb(random_graphs(0.3, 1), "collapse", 1.0, prototypes=12),
    "a little too dense": random_graphs(0.34, 2),
}
comparison = gg.compare(random_graphs(0.3, 0), models, descriptors=["degree", "clustering"])
print(comparison)
comparison.plot_winners().savefig(sys.argv[1] if sys.argv[1:] else "winner-map.png", dpi=130)
