"""Search by meaning: the model, the vectors that it makes, and the nearest of them. `meaning.py` is the way in."""

import os

# onnxruntime's official builds report to Microsoft unless this is set before they are imported. Children inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
