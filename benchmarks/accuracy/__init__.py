"""Accuracy on public data, beside scikit-learn: python -m benchmarks.accuracy DATA_FOLDER"""
