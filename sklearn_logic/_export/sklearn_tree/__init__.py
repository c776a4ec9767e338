"""A tree as a fitted estimator of scikit-learn."""

from copy import deepcopy

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.pipeline import Pipeline
lazy from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sklearn_logic._data.schema import NUMERIC
from sklearn_logic._export.sklearn_tree.binarization import BinaryTree
from sklearn_logic._export.sklearn_tree.encoder import FeatureEncoder
from sklearn_logic._utils.sklearn_compat import make_sklearn_tree
from sklearn_logic._wrappers.unwrap import unwrap_model
from sklearn_logic.estimators._base_tree import BaseTree
from sklearn_logic.tree.structure import Tree

type SklearnTree = DecisionTreeClassifier | DecisionTreeRegressor

_IMPURITY_NAMES = {"gain_ratio": "entropy", "friedman_mse": "squared_error"}


def to_sklearn(model: BaseEstimator) -> SklearnTree | Pipeline:
    """Convert a tree to scikit-learn's, for SHAP and the functions of ``sklearn.tree``.

    Parameters
    ----------
    model : estimator
        A fitted tree, or a wrapper that holds it.

    Returns
    -------
    DecisionTreeClassifier, DecisionTreeRegressor or Pipeline
        A fitted tree with the same predictions, if all features are numbers or
        Booleans. Otherwise a pipeline of the steps ``"encoder"`` and ``"tree"``. The
        encoder gives an ordered feature its level's index, and each condition on
        categories or times a 0/1 column, which ``get_feature_names_out`` names.
        Unpickling the encoder needs sklearn-logic; unpickling the tree does not.

    Raises
    ------
    ValueError
        For a rule model, linear leaves, ``missing="distribute"``, a leaf that does not
        predict its most probable class, or a pipeline step that cannot be folded into
        the tree.

    Notes
    -----
    scikit-learn rounds X to float32, which keeps about 7 digits. A number that this
    moves across a threshold takes the other branch: 0.1 at the threshold 0.1, or an
    integer above ``2**24`` next to its threshold. One beyond 3.4e38 raises an error.
    Categories, Booleans and times are not affected.

    A multiway split becomes a chain of binary splits, and a leaf for other categories,
    so the nodes after it have other indices. The added nodes average the values and
    impurities of their children. A leaf without samples gets a negligible weight,
    because SHAP divides by it. The ``value`` that scikit-learn prints is the predicted
    probability times the node's weight, which differs from the observed count if the
    tree is smoothed.

    Give SHAP or dtreeviz the step ``"tree"``, and X as ``"encoder"`` transforms it.
    dtreeviz also needs integer classes, and samples without missing values.

    Examples
    --------
    >>> from sklearn_logic import ID3Classifier, to_sklearn
    >>> model = ID3Classifier().fit([["red"], ["red"], ["blue"]], [1, 1, 0])
    >>> pipeline = to_sklearn(model)
    >>> pipeline.predict([["blue"], ["red"]])
    array([0, 1])
    >>> pipeline["encoder"].get_feature_names_out()
    array(['[x0 is blue]', '[x0 is red]'], dtype=object)
    """
    unwrapped = unwrap_model(model)
    estimator, schema = unwrapped.get_tree_estimator("to_sklearn"), unwrapped.schema
    if unwrapped.steps:
        raise ValueError(
            f"to_sklearn cannot express the pipeline step {unwrapped.steps[0]!r}. "
            "Convert the last step alone, and give it the transformed X."
        )
    _check_expressible(estimator.tree_)
    binary_tree = BinaryTree(estimator.tree_, schema)
    converted = _make_estimator(estimator, binary_tree)
    if schema.kinds <= NUMERIC and not any(c.source_type for c in schema.columns):
        if schema.has_names:
            converted.feature_names_in_ = np.array(schema.names, object)
        return converted
    # The tree has no feature names, so the global transform_output must not add any.
    encoder = FeatureEncoder(schema, binary_tree.features)
    encoder.set_output(transform="default")
    return Pipeline([("encoder", encoder), ("tree", converted)])


def _check_expressible(tree: Tree) -> None:
    if tree.formulas is not None:
        raise ValueError(
            "to_sklearn cannot express leaf_model='linear', because a leaf of "
            "scikit-learn is a constant."
        )
    if tree.branch_fractions is not None:
        raise ValueError(
            "to_sklearn cannot express missing='distribute', because scikit-learn "
            "sends a sample to one leaf. Fit with missing='learn'."
        )


def _make_estimator(estimator: BaseTree, binary_tree: BinaryTree) -> SklearnTree:
    """Return an estimator with the attributes that scikit-learn's ``fit`` sets."""
    tree, n_features = estimator.tree_, len(binary_tree.features)
    # scikit-learn prints the criterion as the name of the impurity.
    criterion = estimator.criterion
    if not isinstance(criterion, str):
        criterion = "impurity"
    criterion = _IMPURITY_NAMES.get(criterion, criterion)
    if is_classifier(estimator):
        _check_decision(tree, binary_tree.terminal_nodes)
        converted = DecisionTreeClassifier(criterion=criterion)
        converted.classes_ = deepcopy(estimator.classes_)
        converted.n_classes_ = deepcopy(estimator.n_classes_)
    else:
        converted = DecisionTreeRegressor(criterion=criterion)
    converted.n_features_in_ = converted.max_features_ = n_features
    converted.n_outputs_, converted.is_categorical_ = tree.n_outputs, None
    converted.tree_ = make_sklearn_tree(
        binary_tree.nodes,
        binary_tree.values,
        tree.n_classes,
        n_features,
        binary_tree.max_depth,
    )
    return converted


def _check_decision(tree: Tree, nodes: list[int]) -> None:
    most_probable = tree.value[nodes].argmax(axis=2)
    differs = (tree.predicted_class[nodes] != most_probable).any(axis=1)
    if differs.any():
        raise ValueError(
            "to_sklearn cannot express a cost matrix or decision threshold under which "
            f"node {nodes[differs.argmax()]} does not predict its most probable class, "
            "because scikit-learn's trees always do."
        )
