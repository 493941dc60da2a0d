import numpy as np
import pytest

from samesense import InputError
from samesense.data.pairs import Grouped, Pairs
from samesense.data.sampling import Ranking, fixed_pairs, pairs_from_groups
from samesense.tasks import RANK


def pairs(rows):
    left, right, targets = np.array(rows).T
    return Pairs(left, right, targets.astype(float))


MATCHES = [(query, 10 + (query + step) % 10, 1) for query in range(10) for step in range(3)] + [(10, 0, 1)]
KNOWN = {frozenset(row[:2]) for row in MATCHES}


def test_negatives_are_fresh_and_never_a_known_match_or_the_query():
    ranking, rng = Ranking(pairs([*MATCHES, (0, 11, 0)])), np.random.default_rng(0)
    draws = [ranking.draw(4, rng) for _ in range(20)]
    assert not np.array_equal(draws[0][1], draws[1][1])
    for queries, candidates in draws:
        assert len(queries) == len(MATCHES)
        for query, (match, *negatives) in zip(queries, candidates, strict=True):
            assert {query, match} in KNOWN
            assert not any({query, negative} in KNOWN or query == negative for negative in negatives)


def test_a_querys_own_wrong_candidates_come_first():
    rows = [(0, 10, 1), *((0, wrong, 0) for wrong in range(20, 26)), (1, 11, 1), (1, 30, 0)]
    _, (first, second) = Ranking(pairs(rows)).draw(3, np.random.default_rng(0))
    assert len(set(first[1:]) & set(range(20, 26))) == 3
    assert second[1] == 30


def test_matches_alone_are_evaluated_against_four_distinct_wrong_candidates():
    judged = fixed_pairs(pairs(MATCHES), RANK)
    wrong = judged[judged.targets == 0]
    assert np.bincount(wrong.left).tolist() == [4] * 11
    assert len(set(wrong.codes(symmetric=False))) == 44
    assert not KNOWN & set(map(frozenset, zip(wrong.left, wrong.right, strict=True)))
    assert np.array_equal(judged.right, fixed_pairs(pairs(MATCHES), RANK).right)


def test_no_possible_negative_is_an_error():
    with pytest.raises(InputError, match="no negatives"):
        Ranking(pairs([(0, 5, 1), (1, 5, 1)])).draw(1, np.random.default_rng(0))


def test_pairs_from_groups_match_exactly_when_they_share_a_group():
    groups = [{0, 1, 2}, {2, 3}, {4, 5, 6}, {7}]
    texts, numbers = np.array([(text, number) for number, group in enumerate(groups) for text in group]).T
    drawn = pairs_from_groups(Grouped(texts, numbers), 50, np.random.default_rng(0))
    assert drawn.targets.mean() == 0.5
    assert (drawn.left != drawn.right).all()
    shared = [any({a, b} <= group for group in groups) for a, b in zip(drawn.left, drawn.right, strict=True)]
    assert drawn.targets.tolist() == shared
