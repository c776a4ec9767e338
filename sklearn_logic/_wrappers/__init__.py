"""The estimator inside the meta-estimators of scikit-learn."""
