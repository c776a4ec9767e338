"""Docstring entries that several estimators have in common."""

from inspect import cleandoc, signature

# name: (type, description)
_PARAMETERS = {
    "family": (
        "str or list of str",
        """The form of a rule: ``"stump"``, ``"conjunction"``, ``"syndrome"`` (m of n
        conditions), ``"halfplane"`` or ``"ball"``. A list searches several.""",
    ),
    "search": (
        "str",
        """``"beam"``, ``"stochastic"``, ``"genetic"``, ``"branch_and_bound"`` (for
        stumps and conjunctions) or ``"tree"`` (for conjunctions).""",
    ),
    "max_rules": (
        "int or None",
        """The maximum number of rules. None means no limit.""",
    ),
    "max_conditions": (
        "int",
        """The maximum number of conditions in a rule. An interval counts as two.""",
    ),
    "beam_width": (
        "int",
        """The number of candidates that a local search expands per iteration.""",
    ),
    "search_budget": (
        "int",
        """The maximum number of candidates that branch and bound expands per rule. It
        emits a ``ConvergenceWarning`` if this stops it. Other searches ignore this.""",
    ),
    "ball_power": (
        "float",
        """The exponent in a ball's distance; ``inf`` makes it a box. Other families
        ignore this.""",
    ),
    "max_total_conditions": (
        "int",
        """The maximum of ``n_conditions_``. None means no limit.""",
    ),
    "splitter": (
        '{"best", "random", "lookahead", "oblivious"} or Splitter',
        """The split with the largest gain; the best of one random split per feature;
        the one with the largest gain over two depths; or one split for each depth.""",
    ),
    "branching": (
        '{"binary", "multiway"}',
        """Whether a categorical split divides the categories into two subsets, or
        gives each a branch.""",
    ),
    "missing": (
        '{"learn", "distribute"}',
        """A split sends missing values to the branch with the best gain or, if it had
        none in training, to its heaviest branch. Or it sends them down every branch
        in proportion, and the predictions are averaged.""",
    ),
    "g0": (
        "float",
        """The minimum gain of a split. Unlike ``min_impurity_decrease``, it is not
        scaled by the node's fraction of the data.""",
    ),
    "ccp_alpha": (
        'float or "auto"',
        """The penalty per leaf in cost-complexity pruning, on scikit-learn's scale.
        ``"auto"`` selects it by ``cv``, or on ``X_val``. A number turns all
        self-tuning off.""",
    ),
    "shrinkage": (
        'float or "auto"',
        """Multiplies each step from a parent's value to its child's by
        ``1 / (1 + shrinkage / parent's weight)``. ``"auto"`` is tuned along with
        ``ccp_alpha="auto"``, and is otherwise 0.""",
    ),
    "cv": (
        "int, splitter or iterable of splits",
        """The folds for self-tuning; otherwise ignored. With an integer, the folds
        do not depend on the order of the samples, duplicates stay in one fold, and an
        integer weight equals repeated samples. On a large dataset, only the first few
        folds are evaluated.""",
    ),
    "se_rule": (
        "float",
        """Self-tuning takes the smallest tree within this many standard errors of
        the best; otherwise ignored.""",
    ),
    "validation_fraction": (
        "float",
        """The fraction of the samples that reduced-error pruning holds out, if there
        is no ``X_val``; otherwise ignored.""",
    ),
    "subtree_raising": (
        "bool",
        """Whether reduced-error and error-based pruning may replace a node by the
        subtree of a child; otherwise ignored.""",
    ),
    "n_candidates": (
        'int or "auto"',
        """The number of splits that each node of a self-tuned tree compares, each by
        the greedy tree below it; 1 is greedy. ``"auto"`` takes 2 to 12, and more for a
        smaller tree. It is ignored unless ``pruning="auto"``, and with linear leaves,
        gain ratio, ``max_features``, or another splitter, branching or ``missing``.""",
    ),
    "max_depth": ("int", "The maximum number of splits on a path."),
    "max_leaf_nodes": (
        "int",
        """The maximum number of leaves. They are grown best first, unless
        ``n_candidates`` searches for a better tree.""",
    ),
    "min_samples_split": (
        "int or float",
        "The minimum number, or fraction, of the samples in a node that is split.",
    ),
    "min_samples_leaf": (
        "int or float",
        "The minimum number, or fraction, of the samples in a leaf.",
    ),
    "min_weight_fraction_leaf": (
        "float",
        "The minimum fraction of the total weight in a leaf.",
    ),
    "min_impurity_decrease": (
        "float",
        "The minimum gain of a split, times the node's fraction of the total weight.",
    ),
    "max_features": (
        'int, float, "sqrt" or "log2"',
        """The number, or fraction, of the features that each node draws at random to
        choose from. It draws more if those allow no split.""",
    ),
    "monotonic_cst": (
        "array-like of int, or dict",
        """For each feature, whether the prediction must increase with it (1), decrease
        (-1) or neither (0). For two classes, it is the probability of the second. A
        dict gives the directions of some features, by name or index. Rules need
        weighted voting, and no half-planes or balls.""",
    ),
    "forced_splits": (
        "dict",
        """The first splits of the tree, such as ``{"feature": "age", "threshold": 60,
        "left": {"feature": "job", "categories": ["a", "b"]}}``. With neither
        ``"threshold"`` nor ``"categories"``, a feature takes its best split. The fit
        continues below them, and no minimum gain or pruning removes them. One that
        breaks a limit on the size, or leaves a branch without samples, raises.""",
    ),
    "class_weight": (
        'dict, list of dicts or "balanced"',
        """A factor for the weights of each class. It changes the balance of the
        classes, and so the probabilities, but not the effective sample size.""",
    ),
    "cost_matrix": (
        "dict or array-like of shape (n_classes, n_classes)",
        """``{(true_class, predicted_class): cost}``, where an unlisted error costs 1;
        or an array in the order of ``classes_``, with true classes as rows. ``predict``
        takes the least expected cost, and self-tuning favors what lowers it.
        ``predict_proba`` still estimates the real probabilities.""",
    ),
    "categorical_features": (
        '"from_dtype", None or array-like',
        """Names, indices or a mask of further features to treat as categorical. Text
        and category columns always are.""",
    ),
    "random_state": (
        "int or RandomState",
        "Used only by options that are random by nature. The defaults are not.",
    ),
    "n_jobs": ("int", "The number of threads. It does not change the model."),
    "verbose": ("int", "Whether ``fit`` shows a progress bar, which needs tqdm."),
}

_FEATURE_ATTRIBUTES = """\
n_features_in_ : int
    The number of features.
feature_names_in_ : ndarray of shape (n_features,)
    Their names, if those are all strings.
is_categorical_ : ndarray of shape (n_features,)
    Whether each feature is categorical.
schema_ : Schema
    The type and the categories of each feature.
feature_stats_ : FeatureStats or None
    The scale of each feature in training; None for a model saved in format 1."""

_TREE_ATTRIBUTES = f"""\
tree_ : Tree
    The fitted tree, with the arrays of scikit-learn's trees.
ccp_alpha_, shrinkage_ : float
    The values that were used.
pruning_path_ : Bunch or None
    For each subtree that self-tuning evaluated: ``alpha``, ``n_leaves``,
    ``training_loss``, ``validation_loss`` and its ``standard_error``. The loss is the
    log loss in classification, and otherwise that of the criterion.
n_outputs_ : int
    The number of outputs.
max_features_ : int
    The number of features that each node draws.
{_FEATURE_ATTRIBUTES}"""


def fill_docstring[Class: type](cls: Class) -> Class:
    """Fill the placeholders; ``{shared}`` becomes the undocumented parameters."""
    text = cleandoc(cls.__doc__ or "")
    parameters, entries = signature(cls).parameters, []
    for name, (type_description, description) in _PARAMETERS.items():
        if name in parameters and f"\n{name} : " not in text:
            default = repr(parameters[name].default).replace("'", '"')
            entries.append(f"{name} : {type_description}, default={default}")
            entries += [f"    {line.strip()}" for line in description.splitlines()]
    text = text.replace("{shared}", "\n".join(entries))
    text = text.replace("{tree_attributes}", _TREE_ATTRIBUTES)
    cls.__doc__ = text.replace("{feature_attributes}", _FEATURE_ATTRIBUTES)
    return cls
