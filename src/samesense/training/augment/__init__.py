"""Further things to train on: a teacher's scores, hard negatives and adversarial vectors."""
