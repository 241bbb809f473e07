"""`tazzz cards gate`."""

from infra.cli.common import JsonFlag, open_database, print_json, print_line
from tazzz_assets.cards.verify.gate import Evidence, Verdict, judge_shadow_reads

_ROW = "{:<10}{:>13}{:>12}{:>10}{:>11}{:>9}  {}"


def gate(*, json: JsonFlag = False) -> int:
    """Whether at least 99.9% of the cards compared in shadow mode matched over the last 48 hours."""
    with open_database() as conn:
        verdict = judge_shadow_reads(conn)
    if json:
        print_json(verdict)
    else:
        _print_verdict(verdict)
    return int(not verdict.passed)


def _print_verdict(verdict: Verdict) -> None:
    print_line(_ROW.format("surface", "compared", "mismatched", "matched", "fallbacks", "span", "verdict"))
    for surface, evidence in verdict.surfaces.items():
        _print_row(surface, evidence)
    _print_row("overall", verdict)
    print_line("")
    for surface, evidence in verdict.surfaces.items():
        for each in evidence.differences:
            cars = ", ".join(map(str, each.sample_car_ids))
            print_line(f"Differed on {surface}: {each.field} ×{each.mismatched:,} (sample cars: {cars})")
    if verdict.passed:
        print_line(
            f"Passed for: {', '.join(name for name, each in verdict.surfaces.items() if each.passed)}."
        )
        return
    print_line(
        f"Not passed. A surface needs {verdict.required_pct}% of at least {verdict.min_compared:,} cards, "
        f"compared over {verdict.min_span_hours} of the last {verdict.window_hours} hours."
    )
    for reason in verdict.reasons:
        print_line(f"  {reason}")


def _print_row(name: str, evidence: Evidence) -> None:
    failure = "not passed" if evidence.compared else "no evidence"
    cells = (
        f"{evidence.compared:,}",
        f"{evidence.mismatched:,}",
        "-" if evidence.matched_pct is None else f"{evidence.matched_pct}%",
        f"{evidence.fallbacks:,}",
        f"{evidence.span_hours} h",
    )
    print_line(_ROW.format(name, *cells, "passed" if evidence.passed else failure))
