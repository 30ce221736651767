"""The estimators by name, each with the task that it learns."""

from typing import Any

from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import (
    calibration,
    cluster,
    compose,
    decomposition,
    ensemble,
    feature_selection,
    impute,
    linear_model,
    mixture,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier, XGBRegressor

COLUMNS = compose.make_column_transformer(
    (make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler()), ["age", "fare"]),
    (preprocessing.OneHotEncoder(handle_unknown="ignore"), ["port"]),
    (preprocessing.OrdinalEncoder(), ["deck"]),
)

# Each classifier learns two classes, and three.
CLASSIFIERS = {
    "adaboost": ensemble.AdaBoostClassifier(n_estimators=5),
    "bagging": ensemble.BaggingClassifier(n_estimators=3),
    "calibrated": calibration.CalibratedClassifierCV(linear_model.LogisticRegression(), cv=2),
    "forest": ensemble.RandomForestClassifier(100, max_depth=12),
    "gradient-boosting": ensemble.GradientBoostingClassifier(n_estimators=20),
    "lightgbm": LGBMClassifier(verbose=-1),
    "logistic": make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression()),
    "naive-bayes": naive_bayes.GaussianNB(),
    "neighbors": neighbors.KNeighborsClassifier(),
    "perceptron": neural_network.MLPClassifier((16,), max_iter=20),
    "svm": svm.SVC(probability=True),
    "tree": tree.DecisionTreeClassifier(),
    "xgboost": XGBClassifier(),
}

REGRESSORS = {
    "extra-trees": ensemble.ExtraTreesRegressor(20),
    "forest": ensemble.RandomForestRegressor(30, max_depth=12),
    "histogram-boosting": ensemble.HistGradientBoostingRegressor(),
    "lightgbm": LGBMRegressor(verbose=-1),
    "lightgbm-poisson": LGBMRegressor(objective="poisson", verbose=-1),
    "polynomial": make_pipeline(preprocessing.PolynomialFeatures(), linear_model.Ridge()),
    "svm": svm.SVR(),
    "xgboost": XGBRegressor(),
}

TRANSFORMERS = {
    "bins": preprocessing.KBinsDiscretizer(encode="onehot-dense"),
    "components": decomposition.PCA(3),
    "power": preprocessing.PowerTransformer(),
    "scalers": make_pipeline(
        preprocessing.RobustScaler(), preprocessing.MinMaxScaler(), preprocessing.Normalizer()
    ),
    "selection": feature_selection.SelectKBest(k=4),
}

ESTIMATORS: dict[str, tuple[str, Any]] = {
    **{f"{name}-binary": ("binary", each) for name, each in CLASSIFIERS.items()},
    **{f"{name}-classes": ("classes", each) for name, each in CLASSIFIERS.items()},
    **{f"{name}-regression": ("regression", each) for name, each in REGRESSORS.items()},
    **{name: ("binary", each) for name, each in TRANSFORMERS.items()},
    "columns": ("frame", make_pipeline(COLUMNS, ensemble.RandomForestClassifier(11))),
    "isolation-forest": ("binary", ensemble.IsolationForest(n_estimators=3)),
    "k-means": ("binary", cluster.KMeans(4)),
    "lightgbm-categories": ("categories", LGBMClassifier(verbose=-1, n_estimators=20)),
    "lightgbm-missing": ("missing", LGBMClassifier(verbose=-1, n_estimators=20)),
    "mixture": ("binary", mixture.GaussianMixture(3)),
    "text": ("text", make_pipeline(TfidfVectorizer(), linear_model.LogisticRegression())),
    "xgboost-missing": ("missing", XGBClassifier(n_estimators=20)),
}
