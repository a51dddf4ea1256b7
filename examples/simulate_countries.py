"""Write simulated_countries.csv. No row describes a real country."""

from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(2004)
foreign_born, spending = rng.uniform(0.2, 2.4, 17), rng.uniform(1.4, 3.1, 17)
support = 2.6 - 0.2 * foreign_born + 0.35 * spending + rng.normal(0, 0.35, 17)
table = pd.DataFrame({"support": support, "foreign_born": foreign_born, "spending": spending})
table.round(2).to_csv(Path(__file__).with_name("simulated_countries.csv"), index=False)
