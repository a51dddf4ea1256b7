"""Draw docs/poll.svg."""

from pathlib import Path

import matplotlib

import priory as pr

matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "poll"})
ax = pr.plot.update(pr.Beta(942, 1008), successes=556, trials=1067)
ax.set_xlabel("Kerry's share in Ohio, 2004")
ax.figure.set_size_inches(6.4, 2.6)
ax.figure.savefig(Path(__file__).parents[1] / "docs" / "poll.svg", metadata={"Date": None})
