from tests.problems import record_problems

record_problems()
