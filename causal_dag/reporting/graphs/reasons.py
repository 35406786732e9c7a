# TRANSITIONAL: import these from causal_dag.graph.reasons.
from causal_dag.graph.reasons import banned_reasons, obstacles, question_notes

__all__ = ["banned_reasons", "obstacles", "question_notes"]
