"""Li et al.'s tables on samples of BQ: every net on one the size of their training set, their ablations on less."""

import corpora
from running import HU_NETS, Experiment, percent, print_table

RIVALS = ["dssm", "dssm:towers=separate", "cdssm", "lstm-dssm", "mv-lstm", *(f"abcnn:variant={n}" for n in (1, 2, 3))]
NETS = ["lexical", *HU_NETS, *RIVALS, "matchpyramid", "diin", "drcn", "re2", "esim", "rdn-mesim", "swift"]
CHANGES = ["position=inference", "position=composition", "cell=gru", "cell=cnn", "positions=words"]
ABLATIONS = ["esim", "rdn-mesim", *(f"rdn-mesim:{change}" for change in CHANGES)]
DEPTHS = [f"rdn-mesim:blocks={blocks}" for blocks in range(2, 7)]
ABLATION_PAIRS = 4000
HALF_WIDTH = {"units": 50, "projection": 50, "word_dim": 50, "character_dim": 50, "learning_rate": 2e-3}
METRICS = ["accuracy", "precision", "recall", "f1"]

if __name__ == "__main__":
    run = Experiment(__doc__, parts=["nets", "ablations", "depth"])
    large, small = corpora.bq(run.data, corpora.LI_PAIRS), corpora.small_bq(run.data, ABLATION_PAIRS)
    parts = {
        "nets": {"nets": NETS, "epochs": 5, **large},
        "ablations": {"nets": ABLATIONS, "epochs": 12, "seeds": 3, "settings": HALF_WIDTH, **small},
        "depth": {"nets": DEPTHS, "epochs": 2, **large},
    }
    for part in run.given.parts:
        results = run.compare(**parts[part])
        rows = []
        for net, result in results.items():
            if not result.error:
                figures = [percent(results, net, metric) for metric in [*METRICS, "auc"]]
                rows.append([net, *figures, f"{result.metrics['loss']:.3f}", f"{result.parameters:,}"])
        print_table(["Net", "Accuracy", "Precision", "Recall", "F1", "AUC", "Loss", "Parameters"], rows)
