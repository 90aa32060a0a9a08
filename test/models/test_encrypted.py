"""Imported models under encryption, against scikit-learn and onnxruntime."""

import gzip

import numpy as np
import pytest
from sklearn import datasets, ensemble, linear_model, neural_network, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ringsmith as rs

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore::ringsmith.CostWarning",
    "error::ringsmith.AccuracyWarning",
    # A threshold is a float32, so a value that lies on it differs by less than the resolution.
    "ignore:.*TreeEnsemble.*less than resolution:ringsmith.AccuracyWarning",
)

SEED = {"random_state": 0}
ESTIMATORS = {
    "logistic": linear_model.LogisticRegression(),
    "mlp": neural_network.MLPClassifier(hidden_layer_sizes=6, max_iter=300, **SEED),
    "svc": svm.SVC(),
    "forest": ensemble.RandomForestClassifier(4, max_depth=3, **SEED),
    "boosting": ensemble.GradientBoostingClassifier(n_estimators=3, max_depth=2, **SEED),
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("labels", [False, True], ids=["scores", "labels"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_pipelines(name, labels, classes, toy):
    """Many of these flowers lie on a threshold of the trees, where either branch will do."""
    x, y = datasets.load_iris(return_X_y=True)
    model = make_pipeline(StandardScaler(), ESTIMATORS[name]).fit(x, y if classes == 3 else y == 1)
    method = "predict" if labels else "decision_function" if name == "svc" else "predict_proba"
    rows = rs.real(x.min(axis=0), x.max(axis=0), shape=(None, 4))
    x = x[::10]
    found = rs.from_sklearn(model, x=rows, method=method).compile(rows=len(x), **toy).run(x=x)
    on_either_side = [getattr(model, method)(x + nudge) for nudge in (-1e-5, 1e-5)]
    errors = [np.abs(found - right).reshape(len(x), -1).max(axis=1) for right in on_either_side]
    assert np.min(errors, axis=0).max() <= 1e-3


def test_a_value_on_a_threshold_takes_one_branch(toy):
    """After the scaler, 0.3 is the threshold between 0.2 and 0.4 only but for rounding."""
    forest = ensemble.RandomForestRegressor(1, bootstrap=False)
    model = make_pipeline(StandardScaler(), forest).fit([[0.2], [0.4], [0.9]], [0, 10, 20])
    program = rs.from_sklearn(model, x=rs.real(0, 1, shape=(None, 1))).compile(rows=8, **toy)
    found = program.run(x=np.array([[0, 0.299, 0.3, 0.1 + 0.2, 0.301, 0.65, 0.651, 1]]).T)
    np.testing.assert_allclose(found, [0, 0, 0, 0, 10, 10, 20, 20], rtol=0, atol=1e-3)


def test_trees_compare_integers_exactly(toy):
    x = np.array([[0, 0], [2, 0], [2, 4], [7, 7]])
    model = ensemble.RandomForestRegressor(1, bootstrap=False, **SEED).fit(x, [0.5, 1, 2, 4])
    program = rs.from_sklearn(model, x=rs.integer(0, 7, shape=(None, 2))).compile(rows=64, **toy)
    every = np.indices((8, 8)).reshape(2, -1).T
    np.testing.assert_allclose(program.run(x=every), model.predict(every), rtol=0, atol=1e-3)


def test_resnet20_in_the_clear(data, reference):
    path = data("models") / "resnet20.onnx"
    images = np.load(data("cifar10") / "test.npz")["images"][:4] / 255
    found = rs.from_onnx(path, image=rs.real(0, 1))(images)
    np.testing.assert_allclose(found, *reference(path, images), rtol=0, atol=1e-4)


def test_mnist(data, reference, target):
    path = data("models") / "mnist.onnx"
    pixels = gzip.decompress((data("mnist") / "t10k-images-idx3-ubyte.gz").read_bytes())
    images = np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, 1, 1, 28, 28) / 255
    program = rs.from_onnx(path, image=rs.real(0, 1)).compile(
        samples=[{"image": image} for image in images[1:51]], tolerance=0.1, target=target
    )
    found = (program.run if target == "cuda" else program.simulate)(image=images[0])
    np.testing.assert_allclose(found, *reference(path, images[0]), rtol=0, atol=0.1)
