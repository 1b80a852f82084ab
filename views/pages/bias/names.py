"""The words that the questions on bias share."""

#: The three estimators. Their keys are colour roles too.
NAMES = {"glass": "GLASS", "exact": "iGLASS", "approximate": "approximate iGLASS"}

#: When the probability of an estimate of exactly 0 is above this, the date is said to have collapsed.
MOST = 0.5
