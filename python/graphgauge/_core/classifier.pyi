from graphgauge._base.types import Floats, Ints, RowArrays

__all__ = ["probabilities", "scaling"]

def probabilities(
    descriptors: list[tuple[RowArrays, RowArrays]], orders: tuple[Ints, Ints], half: int
) -> list[tuple[Floats, Floats]]: ...
def scaling(
    sets: tuple[RowArrays, RowArrays], orders: tuple[Ints, Ints], half: int
) -> tuple[Ints, Floats, Floats]: ...
