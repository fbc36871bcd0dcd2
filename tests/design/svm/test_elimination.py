from itertools import pairwise

import numpy as np
import pytest
from joblib import parallel_config

from qwitlab import InputError
from qwitlab.design.svm import eliminate_features, retrain_svm, train_svm, training_data


def test_an_exhaustive_step_keeps_the_best_of_all_subsets(data, classifier):
    largest = np.argsort(-np.abs(classifier.operator.coeffs))[1:11]
    labels = classifier.operator.paulis[largest].to_labels()
    start = train_svm(data, features=labels)
    _, kept = eliminate_features(data, start, terms=10, exhaustive=True)
    others = [train_svm(data, features=labels[:k] + labels[k + 1 :]) for k in range(10)]
    assert kept.ideal_value == pytest.approx(min(o.ideal_value for o in others), abs=1e-6)


def test_each_step_keeps_a_subset_down_to_the_count(data, classifier):
    path = eliminate_features(data, classifier, terms=56)
    assert path[0] is classifier
    assert len(path[-1].operator) == 56
    assert all(set(after.codes) < set(before.codes) for before, after in pairwise(path))


def test_the_floor_stops_it_at_the_last_step_that_holds():
    data = training_data("w3")
    start = retrain_svm(data, train_svm(data))[-1]
    path = eliminate_features(data, start, min_tolerance=0.4, retrain=True)
    assert min(step.tolerance for step in path) >= 0.4
    assert path[-1].num_terms < start.num_terms - 3
    beyond = eliminate_features(data, path[-1], terms=path[-1].num_terms - 1, retrain=True)
    assert beyond[-1].tolerance < 0.4


@pytest.mark.parametrize("retrain", [False, True])
def test_the_result_does_not_depend_on_the_workers(data, classifier, retrain):
    def run():
        return eliminate_features(data, classifier, terms=61, retrain=retrain)[-1].operator

    alone = run()
    for backend in ("loky", "threading"):
        with parallel_config(backend, n_jobs=2):
            assert run().to_list() == alone.to_list()


@pytest.mark.parametrize("retrain", [False, True])
def test_a_dask_cluster_gives_the_same_result(data, classifier, retrain):
    distributed = pytest.importorskip("distributed")
    alone = eliminate_features(data, classifier, terms=62, retrain=retrain)[-1]
    local = {"processes": False, "n_workers": 2, "host": "127.0.0.1", "protocol": "tcp://"}
    with distributed.Client(**local, dashboard_address=None), parallel_config("dask", n_jobs=2):
        shared = eliminate_features(data, classifier, terms=62, retrain=retrain)[-1]
    assert shared.operator.to_list() == alone.operator.to_list()


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "Give terms or min_tolerance"), ({"terms": 1}, "is 1"), ({"min_tolerance": 40}, "is 40")],
)
def test_bad_goals_are_refused(data, classifier, options, message):
    with pytest.raises(InputError, match=message):
        eliminate_features(data, classifier, **options)
