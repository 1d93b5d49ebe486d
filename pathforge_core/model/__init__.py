"""The types that all higher layers share: Task, Run, Evaluation, Metric, Problem and others."""
