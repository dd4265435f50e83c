"""Production prompt suites for the text model, with a geometric check for each prompt.

The prompts and the checks are model-written. The package depends on NumPy alone.

    from benchmarks.production import development
    from benchmarks.production.body import Body
    from benchmarks.production.suite import compute_group_scores

    results = [
        (case, case.check(Body(*generate(case.prompt, case.seconds))))
        for case in development.CASES
    ]
    print(compute_group_scores(results))

`validation.validate_checks` measures the checks on real clips. They see no props or faces, so
actions with the same pose (a drink and a covered yawn) are not told apart.

Tune on `development`. Use `held_out` for final scores only, and copy neither into captions.
"""
