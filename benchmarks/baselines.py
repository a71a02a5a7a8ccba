"""The forest against nested sampling and the networks on the CCF grid, as in Fisher et al. (2020).

python benchmarks/baselines.py [--method paper|robust|ideal] [--mocks 100] [--only noise|networks]
"""

import argparse
import time

import pandas as pd

from hela.baselines import prepare
from hela.baselines.paper import MOCKS, network_trials, noise_trials, published_retriever

TRIALS = {"noise": noise_trials, "networks": network_trials}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="paper")
    parser.add_argument("--mocks", type=int, default=MOCKS)
    parser.add_argument("--only", choices=TRIALS)
    arguments = parser.parse_args()

    started = time.process_time()
    retriever = published_retriever(method=arguments.method)
    print(f"Method {arguments.method}: the forest took {time.process_time() - started:.0f} CPU seconds to train.")
    seconds = []
    for method in (retriever, prepare("nested", retriever.simulator, retriever.settings)):
        started = time.process_time()
        for data in retriever.held_out.data[:5]:
            method.posterior(data)
        seconds.append((time.process_time() - started) / 5)
    print(f"One posterior: forest {seconds[0]:.4f}, nested sampling {seconds[1]:.2f} CPU seconds.", flush=True)

    for name in [arguments.only] if arguments.only else TRIALS:
        started = time.process_time()
        rows = [row for trial in TRIALS[name](retriever, arguments.mocks) for row in trial.rows()]
        print(f"\n{pd.DataFrame(rows).to_string(index=False, na_rep='-', float_format='{:.4g}'.format)}")
        print(f"{time.process_time() - started:.0f} CPU seconds", flush=True)


if __name__ == "__main__":
    main()
