"""From faces to answers: the model, its training and calibration, decisions and their evidence."""
