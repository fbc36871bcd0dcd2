from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from qwitlab import InputError, audit
from qwitlab.design.svm import (
    bloch_features,
    certify_classifier,
    cut_off,
    retrain_svm,
    train_svm,
    training_data,
)


def test_the_working_set_gives_the_svm_of_all_the_data(data, classifier):
    werner = np.outer(1 - data.noise, data.target_features)
    points = np.vstack([bloch_features(data.bloch), werner])[:, 1:]
    labels = np.repeat([1, -1], [len(data.bloch), len(werner)])
    machine = SVC(kernel="linear", C=1e4, tol=1e-6).fit(points, labels)
    expected = np.append(machine.coef_[0], machine.intercept_)
    found = np.append(classifier.weights[1:], classifier.intercept)
    unit = np.linalg.norm
    assert found / unit(found) == pytest.approx(expected / unit(expected), abs=2e-3)


def test_the_bias_touches_the_biseparable_states(classifier, lopsided):
    report = audit(classifier.operator, target=lopsided)
    assert report.bounds.biseparable.proven == pytest.approx(0, abs=1e-5)
    assert report.ideal_value == pytest.approx(classifier.ideal_value)


@pytest.mark.parametrize("features", [["XXXXX"], ["ZZIII", "IZZII", "XXXXX"], ["ZZIII", "YIIII"]])
def test_classes_that_overlap_still_give_a_plane_that_faces_the_target(features):
    found = train_svm(training_data("ghz5"), features=features)
    # A state that is a product across some cut does as well as the target on these features.
    assert found.ideal_value == pytest.approx(0, abs=0.02)
    assert found.tolerance < 1e-9


def test_only_the_given_features_are_used(data):
    chosen = train_svm(data, features=["xyz", "Z I I", "III", "IXY", "XYZ"])
    assert chosen.operator.paulis.to_labels() == ["III", "IXY", "XYZ", "ZII"]


def test_the_cutoff_drops_small_terms_and_resets_the_bias(data, classifier):
    before = dict(classifier.operator.to_list())
    shorter = cut_off(data, classifier, 0.05)
    after = dict(shorter.operator.to_list())
    assert set(after) == {label for label, value in before.items() if abs(value) >= 0.05}
    assert 2 < len(after) < len(before)
    assert np.ptp([after[label].real / before[label].real for label in list(after)[1:]]) < 1e-12
    assert audit(shorter.operator).bounds.biseparable.proven == pytest.approx(0, abs=1e-5)


def test_a_cutoff_that_leaves_nothing_is_refused(data, classifier):
    with pytest.raises(InputError, match="Use a smaller cutoff"):
        cut_off(data, classifier, 0.99)


def test_retraining_ranks_its_rounds_and_stops_when_told(data, classifier):
    rounds = retrain_svm(data, classifier, max_rounds=5)
    values = [each.ideal_value for each in rounds]
    assert values == sorted(values, reverse=True)
    assert (len(rounds), rounds[-1].rounds, rounds[-1].fed_back) == (6, 5, 15)
    assert rounds[-1].tolerance > classifier.tolerance + 0.05


def test_the_proof_corrects_a_bias_that_is_too_low(data, classifier, dense_tolerance, caplog):
    ideal_value = 1 + 1.5 * (classifier.ideal_value - 1)
    wrong = replace(classifier, weights=1.5 * classifier.weights, ideal_value=ideal_value)
    witness = certify_classifier(data, wrong)
    assert dict(witness.operator.to_list())["III"] == pytest.approx(1.5, abs=1e-4)
    assert abs(witness.bounds.biseparable) < 1e-9
    assert dense_tolerance(witness) == pytest.approx(classifier.tolerance, abs=1e-4)
    assert not caplog.records, "the certificate was not accepted after the shift"


def test_a_list_is_judged_by_proof_and_not_by_its_claims(data, classifier, dense_tolerance):
    honest = retrain_svm(data, classifier, max_rounds=5)[-1]
    ideal_value = 1 + 3 * (classifier.ideal_value - 1)
    boastful = replace(classifier, weights=3 * classifier.weights, ideal_value=ideal_value)
    assert boastful.tolerance > honest.tolerance
    witness = certify_classifier(data, [honest, boastful])
    assert dense_tolerance(witness) == pytest.approx(honest.tolerance, abs=1e-4)
    with pytest.raises(InputError, match="empty"):
        certify_classifier(data, [])
