"""Estimators against scikit-learn's own methods, on its bundled data."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skl2onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn import (
    cluster,
    compose,
    datasets,
    decomposition,
    discriminant_analysis,
    ensemble,
    feature_selection,
    impute,
    linear_model,
    model_selection,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.base import clone, is_classifier
from sklearn.pipeline import make_pipeline

import ringsmith as rs

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore::ringsmith.CostWarning",
    "ignore:.*probab:FutureWarning",
)

WINE, CULTIVARS = datasets.load_wine(return_X_y=True)
IRIS, SPECIES = datasets.load_iris(return_X_y=True)
SEED = {"random_state": 0}
CLASSIFIERS = [
    linear_model.LogisticRegression(),
    linear_model.RidgeClassifier(),
    linear_model.SGDClassifier(loss="log_loss", **SEED),
    naive_bayes.GaussianNB(),
    neural_network.MLPClassifier(hidden_layer_sizes=(8, 5), max_iter=50, **SEED),
    svm.LinearSVC(),
    *(svm.SVC(kernel=kernel) for kernel in ("rbf", "linear", "poly", "sigmoid")),
    svm.NuSVC(decision_function_shape="ovo"),
    tree.DecisionTreeClassifier(**SEED),
    ensemble.RandomForestClassifier(6, **SEED),
    ensemble.ExtraTreesClassifier(5, **SEED),
    ensemble.GradientBoostingClassifier(n_estimators=5, **SEED),
    ensemble.HistGradientBoostingClassifier(max_iter=4),
]
OTHERS = [
    linear_model.Ridge(),
    linear_model.PoissonRegressor(),
    svm.SVR(),
    svm.LinearSVR(**SEED),
    neural_network.MLPRegressor(hidden_layer_sizes=6, activation="tanh", max_iter=20, **SEED),
    ensemble.RandomForestRegressor(4, **SEED),
    ensemble.GradientBoostingRegressor(n_estimators=5, **SEED),
    cluster.KMeans(3, **SEED),
    decomposition.PCA(3, whiten=True),
    feature_selection.SelectKBest(k=3),
    impute.SimpleImputer(),
    preprocessing.Binarizer(threshold=0.3),
    preprocessing.MinMaxScaler(),
    preprocessing.RobustScaler(),
    preprocessing.PolynomialFeatures(),
    *(preprocessing.Normalizer(norm) for norm in ("l1", "l2", "max")),
]
METHODS = ("predict", "predict_proba", "decision_function", "transform")


def scaled(estimator, x, y):
    return make_pipeline(preprocessing.StandardScaler(), clone(estimator)).fit(x, y)


def rows_like(x):
    return rs.real(x.min(axis=0), x.max(axis=0), shape=(None, x.shape[1]))


def answers(model, method, x):
    found = getattr(model, method)(x)
    is_label = method == "predict" and is_classifier(model)
    return np.searchsorted(model.classes_, found) if is_label else found


def check_every_method(model):
    # Off the data's own grid, no value lies on a threshold.
    noise = np.random.default_rng(0).normal(0, 0.1, WINE.shape) * WINE.std(axis=0)
    x = np.clip(WINE + noise, WINE.min(axis=0), WINE.max(axis=0))
    for method in filter(lambda name: hasattr(model, name), METHODS):
        found = rs.from_sklearn(model, x=rows_like(WINE), method=method)(x)
        expected = answers(model, method, x)
        assert (found.shape, found.dtype.kind) == (expected.shape, expected.dtype.kind), method
        np.testing.assert_allclose(found, expected, 1e-4, 1e-4, err_msg=method)


@pytest.mark.parametrize("labels", [["b", "c", "a"], [7, -1, 7]], ids=["three", "two"])
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=lambda own: type(own).__name__)
def test_classifiers_in_the_clear(estimator, labels):
    check_every_method(scaled(estimator, WINE, np.array(labels)[CULTIVARS]))


@pytest.mark.parametrize("estimator", OTHERS, ids=lambda own: type(own).__name__)
def test_regressors_and_transformers_in_the_clear(estimator):
    check_every_method(scaled(estimator, WINE, CULTIVARS))


def test_several_targets_and_the_winner_of_a_search():
    check_every_method(scaled(linear_model.Ridge(), WINE, WINE[:, :2]))
    check_every_method(scaled(tree.DecisionTreeRegressor(max_depth=4), WINE, WINE[:, :2]))
    pipeline = scaled(linear_model.LogisticRegression(), WINE, CULTIVARS)
    search = model_selection.GridSearchCV(pipeline, {"logisticregression__C": [0.1, 1]}, cv=2)
    check_every_method(search.fit(WINE, CULTIVARS + 5))


@pytest.mark.parametrize("labels", [[4, 9, 20], [3, 8, 8]], ids=["three", "two"])
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=lambda own: type(own).__name__)
def test_a_converted_file_gives_what_onnxruntime_does(estimator, labels, reference):
    x = np.random.default_rng(0).uniform(IRIS.min(axis=0), IRIS.max(axis=0), (50, 4))
    model = scaled(estimator, IRIS, np.array(labels)[SPECIES])
    types = [("x", FloatTensorType([None, 4]))]
    proto = skl2onnx.convert_sklearn(model, initial_types=types, options={id(model[-1]): {}})
    found = rs.from_onnx(proto, x=rows_like(IRIS))(x)
    label, scores = reference(proto, x)
    scores = [list(row.values()) for row in scores] if isinstance(scores, list) else scores
    for own, right in zip(found.values(), (label, scores), strict=True):
        np.testing.assert_allclose(own, right, 1e-3, 1e-4)


@pytest.mark.parametrize("offset", [0, 1e5, 1.7e9])
def test_a_tree_rounds_its_input_as_scikit_learns_does(offset):
    step = max(1, offset / 1e6)
    model = tree.DecisionTreeRegressor().fit(offset + step * np.arange(8)[:, None], np.arange(8))
    thresholds = model.tree_.threshold[model.tree_.feature == 0]
    x = np.add.outer(thresholds, np.arange(-8, 9) / 4 * np.spacing(np.float32(offset + 8)))
    x = x.reshape(-1, 1)
    assert (rs.from_sklearn(model, x=rows_like(x))(x) == model.predict(x)).all()


def test_the_probabilities_of_a_support_vector_machine():
    model = scaled(svm.SVC(probability=True, **SEED), WINE, CULTIVARS == 1)
    found = rs.from_sklearn(model, x=rows_like(WINE), method="predict_proba")(WINE)
    np.testing.assert_allclose(found, model.predict_proba(WINE), rtol=0, atol=0.005)
    with pytest.raises(rs.CompileError, match="a loop of no fixed length"):
        rs.from_sklearn(model.fit(WINE, CULTIVARS), x=rows_like(WINE), method="predict_proba")


@pytest.mark.parametrize("shape", [(4,), (1, 4), (3, 4)])
@pytest.mark.parametrize("method", METHODS[:3])
def test_a_fixed_number_of_rows(shape, method):
    model = scaled(linear_model.LogisticRegression(), IRIS, SPECIES > 0)
    x = IRIS[::60][: np.prod(shape) // 4]
    circuit = rs.from_sklearn(model, features=rs.real(0, 8, shape=shape), method=method)
    found = pickle.loads(pickle.dumps(circuit))(features=x.reshape(shape))
    expected = answers(model, method, x)
    assert found.shape == shape[:-1] + expected.shape[1:]
    np.testing.assert_allclose(found, expected.reshape(found.shape), atol=1e-5)


@pytest.mark.parametrize("by_name", [False, True])
def test_columns_go_by_the_names_that_the_model_was_fitted_on(by_name):
    frame = pd.DataFrame(IRIS, columns=["sepal length", "sepal width", "petal length", "width"])
    first = preprocessing.StandardScaler()
    if by_name:
        first = compose.make_column_transformer(
            (first, ["width", "sepal length"]), ("passthrough", ["petal length"])
        )
    model = make_pipeline(first, linear_model.Ridge()).fit(frame, SPECIES)
    mirrored = frame[frame.columns[::-1]]
    for declared in rows_like(IRIS), rows_like(frame), rows_like(mirrored):
        found = rs.from_sklearn(model, x=declared)(mirrored)
        np.testing.assert_allclose(found, model.predict(frame), atol=1e-5)
    with pytest.raises(rs.CompileError, match="differ in the columns 'breadth', 'width'"):
        rs.from_sklearn(model, x=rows_like(frame.rename(columns={"width": "breadth"})))


class Homemade(linear_model.Ridge):
    pass


def test_refusals():
    x, fitted = rows_like(IRIS), linear_model.Ridge().fit(IRIS, SPECIES)
    nearest = neighbors.KNeighborsClassifier().fit(IRIS, SPECIES)
    discriminant = discriminant_analysis.LinearDiscriminantAnalysis().fit(IRIS, SPECIES)
    for model, keywords, message in [
        (linear_model.Ridge(), {"x": x}, "this Ridge is no fitted estimator"),
        (fitted, {"x": x, "method": "score"}, "method is one of 'predict', "),
        (
            fitted,
            {"x": x, "method": "transform"},
            "has no transform; for method=, it has 'predict'",
        ),
        (fitted, {"x": rs.real(0, 1, shape=(None, 5))}, r"a shape like \(None, 4\)"),
        (fitted, {"x": rs.real(0, 1, shape=(2, 2, 4))}, "takes rows of features"),
        (fitted, {"x": x, "y": x}, "takes one input"),
        (fitted, {}, "declare the inputs by name"),
        (Homemade().fit(IRIS, SPECIES), {"x": x}, "skl2onnx cannot convert this Homemade"),
        (discriminant, {"x": x, "method": "transform"}, "does not compute its transform"),
        (nearest, {"x": x}, r"(?s)KNeighborsClassifier: error: .* lacks .*\(TopK\)"),
    ]:
        with pytest.raises(rs.CompileError, match=message):
            rs.from_sklearn(model, **keywords)


def test_a_graph_that_differs_from_its_estimator_is_refused():
    """float32 cannot hold the mean of these times to within their spread."""
    times = 1.7e9 + 10 * IRIS
    with pytest.raises(
        rs.CompileError, match="graph of this Pipeline does not compute its predict"
    ):
        rs.from_sklearn(scaled(linear_model.Ridge(), times, SPECIES), x=rows_like(times))
