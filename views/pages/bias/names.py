"""The three estimators as people read them. Their keys are colour roles too."""

NAMES = {"glass": "GLASS", "exact": "iGLASS", "approximate": "approximate iGLASS"}
