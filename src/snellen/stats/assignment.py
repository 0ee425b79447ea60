"""Pairs the members of two lists so that the pairs' total gain is highest."""

from collections.abc import Sequence


def best_pairs(gains: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """Return (row, column) pairs, as many as the shorter side has, by the Hungarian method."""
    if not (gains and gains[0]):
        return []
    if len(gains) > len(gains[0]):
        return sorted((row, column) for column, row in best_pairs(list(zip(*gains, strict=True))))
    import numpy as np

    costs = -np.array(gains, dtype=float)
    rows, columns = costs.shape
    # The extra, last column is where each search starts.
    row_of = np.full(columns + 1, -1)
    row_price, column_price = np.zeros(rows), np.zeros(columns + 1)
    for new_row in range(rows):
        column, row_of[columns] = columns, new_row
        slack, came_from = np.full(columns, np.inf), np.full(columns, columns)
        visited = np.zeros(columns + 1, dtype=bool)
        while (row := row_of[column]) != -1:
            visited[column] = True
            reduced = costs[row] - row_price[row] - column_price[:-1]
            closer = ~visited[:-1] & (reduced < slack)
            slack[closer], came_from[closer] = reduced[closer], column
            column = int(np.where(visited[:-1], np.inf, slack).argmin())
            step = slack[column]
            row_price[row_of[visited]] += step
            column_price[visited] -= step
            slack[~visited[:-1]] -= step
        while column != columns:
            row_of[column] = row_of[came_from[column]]
            column = int(came_from[column])
    return sorted((int(row), column) for column, row in enumerate(row_of[:-1]) if row != -1)
