"""Exports of scikit-learn, XGBoost and LightGBM, as their converters write them."""
