import numpy as np
from support.model_inputs import votes_of

from crewlabel.models.ensemble.shares import assign_shares, deal


def holders(labelers, votes=(), n_items=1000, overlap=5):
    shares = assign_shares(deal(n_items, np.array(labelers), overlap, 0), votes_of(votes), overlap, 21)
    held = np.zeros((n_items, 21), dtype=bool)
    for labeler, share in enumerate(shares):
        held[share, labeler] = True
    return held


def test_every_item_is_in_m_shares_of_about_equal_size():
    held = holders(range(20))
    assert (held.sum(axis=1) == 5).all()
    assert np.abs(held.sum(axis=0)[:20] - 250).max() < 50


def test_fewer_than_m_labelers_hold_everything():
    assert holders([0, 1])[:, :2].all()


def test_a_newcomer_takes_items_from_the_others_and_moves_no_more():
    before, after = holders(range(20)), holders(range(21))
    assert (after.sum(axis=1) == 5).all()
    assert after[:, 20].sum() > 190
    assert not (after & ~before)[:, :20].any()


def test_added_items_leave_the_old_ones_where_they_are():
    assert (holders(range(20), n_items=1500)[:1000] == holders(range(20))).all()


def test_someone_who_left_keeps_only_what_they_voted_on():
    held = holders(range(1, 20), votes=[(7, 0, 1), (9, 0, 0)])
    assert np.flatnonzero(held[:, 0]).tolist() == [7, 9]
    assert (held.sum(axis=1) == 5).all()


def test_a_vote_from_outside_takes_a_place_in_the_share():
    outsider = np.flatnonzero(~holders(range(20))[3])[0]
    held = holders(range(20), votes=[(3, outsider, 0)])
    assert held[3, outsider]
    assert held[3].sum() == 5
