from pathlib import Path

import numpy as np
import pandas as pd

import benchmarks

SUITE = "data = 'cycle.csv'\ntime = []\nhorizon = 6\nseeds = 4\nmodels = ['linear']\n"


def test_check_passes_other_seeds_and_fails_broken_training(cli):
    noise = np.random.default_rng(0).normal(0, 0.3, 200)
    values = 20 + 3 * np.sin(np.arange(200) / 1.5) + noise
    pd.DataFrame({"y": values}).to_csv("cycle.csv", index=False)
    Path("good.toml").write_text(SUITE)
    assert cli("run --suite good.toml")[0] == 0
    assert cli("run --suite good.toml --first-seed 100 --name reseeded")[0] == 0
    Path("good.toml").write_text(SUITE + "settings.linear.learning_rate = 0")
    assert cli("run --suite good.toml --name broken")[0] == 0

    assert cli("check results/reseeded --against results/good")[0] == 0
    assert cli("check results/broken --against results/good")[0] == 1
    comparisons = benchmarks.check("results/broken", against="results/good").comparisons
    assert comparisons.set_index(["model", "metric"])["verdict"]["linear", "rdr"] == "regressed"
