"""The media-mix tools, by the name that a user gives."""

from causal_dag.interop.mmm.meridian import MERIDIAN
from causal_dag.interop.mmm.pymc_marketing import PYMC_MARKETING
from causal_dag.interop.mmm.robyn import ROBYN

TOOLS = {"meridian": MERIDIAN, "pymc-marketing": PYMC_MARKETING, "robyn": ROBYN}
