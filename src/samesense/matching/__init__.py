"""`Matcher`: the rules, the calibration and the metrics around a model that scores pairs."""
