"""Li et al.'s four tables, on a sample of BQ the size of their training set."""

import corpora
from running import HU_NETS, Experiment, percent, print_table

RIVALS = ["dssm", "dssm:towers=separate", "cdssm", "lstm-dssm", "mv-lstm", *(f"abcnn:variant={n}" for n in (1, 2, 3))]
TABLES = {  # each with its most epochs
    "nets": (5, ["lexical", *HU_NETS, *RIVALS, "matchpyramid", "diin", "drcn", "re2", "esim", "rdn-mesim", "swift"]),
    "position": (2, [f"rdn-mesim:position={layer}" for layer in ("encoding", "inference", "composition")]),
    "depth": (2, [f"rdn-mesim:blocks={blocks}" for blocks in range(2, 7)]),
    "cell": (2, [f"rdn-mesim:cell={cell}" for cell in ("lstm", "gru", "cnn")]),
}
METRICS = ["accuracy", "precision", "recall", "f1"]

if __name__ == "__main__":
    run = Experiment(__doc__, parts=list(TABLES))
    for part in run.given.parts:
        epochs, nets = TABLES[part]
        found = run.compare(nets, epochs=epochs, **corpora.bq(run.data, corpora.LI_PAIRS))
        rows = [
            [net, *(percent(found, net, m) for m in METRICS), f"{result.metrics['loss']:.3f}", f"{result.parameters:,}"]
            for net, result in found.items()
            if not result.error
        ]
        print_table(["Net", "Accuracy", "Precision", "Recall", "F1", "Loss", "Parameters"], rows)
