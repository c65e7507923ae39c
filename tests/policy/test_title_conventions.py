import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.policy.title_conventions import Convention, learn, title

SUMMARY = "Disable A.B on gfx942"
SCOPED = ["fix(miopen): a leak", "feat(hipBLAS): add gemm", "ci(docs): cache", "test(miopen): more sizes"]
MIXED = ["fix(build): a leak", "ci: cache", "docs: say more", "Tidy up", "Bump x from 1 to 2", 'Revert "a"']
PROJECTS = ["[MIOpen] Fix a leak", "[MIOpen] Add sizes", "[AB-1] [rocBLAS] Tune", "[MIOpen] Tidy"]
STACKED = ["[SYCL][E2E] Fix a test", "[SYCL][CUDA] Add a query", "[SYCL] Tidy", "[UR] Bump the loader"]


@pytest.mark.parametrize(
    ("titles", "facts", "expected"),
    [
        (SCOPED, {"component": "hipblas", "ticket": "AB-1"}, "test(hipBLAS): disable A.B on gfx942 (AB-1)"),
        (SCOPED, {"files": ["ml-libs/miopen/test/list.txt"]}, "test(miopen): disable A.B on gfx942"),
        (SCOPED, {"files": ["miopen/a", "hipblas/a"]}, "test(ci): disable A.B on gfx942"),
        (MIXED, {}, "test: disable A.B on gfx942"),
        (["tests: Add", "fix: Repair", "ci: Cache"], {"component": "x"}, f"tests: {SUMMARY}"),
        (PROJECTS, {"component": "rocblas", "ticket": "AB-2"}, f"[AB-2] [rocBLAS] {SUMMARY}"),
        (STACKED, {"files": ["sycl/test-e2e/a.cpp"], "vendors": ["cuda"]}, f"[SYCL][E2E][CUDA] {SUMMARY}"),
        (["[ROCm] Fix", "[XLA:GPU] Add", "[CPU] Tune"], {"vendors": ["rocm"]}, f"[ROCm] {SUMMARY}"),
        (["[Core] Fix", "[CI] Add", "[Docs] Tune"], {}, f"[CI] {SUMMARY}"),
        (["[None][fix] A", "[None][test] B", "[None][feat] C", "[AB-1][fix] D"], {}, f"[None][test] {SUMMARY}"),
        (["AB-1 - Fix", "AB-2 - Add", "AB-3: Tune"], {"ticket": "AB-4"}, f"AB-4 - {SUMMARY}"),
        (["AB-1 - Fix", "AB-2 - Add", "AB-3: Tune"], {}, SUMMARY),
        (["UCP: Fix", "UCT/IB: Add", "TEST: Tune", "docs: Say"], {}, f"TEST: {SUMMARY}"),
        (SCOPED[:2], {"component": "miopen", "ticket": "AB-1"}, f"[AB-1] [miopen] {SUMMARY}"),
        ([*SCOPED, *PROJECTS], {}, SUMMARY),
    ],
)
def test_a_title_has_the_form_that_most_others_share(titles, facts, expected):
    assert title(learn(titles), SUMMARY, **facts) == expected


pieces = st.sampled_from(["[", "]", "(", ")", ": ", " ", "fix", "AB-1", "@all", "#1", "{tests}", "\n", "Core", ","])


@given(st.lists(st.lists(pieces, max_size=8).map("".join), max_size=4), st.sampled_from(["", "AB-9"]))
def test_other_titles_lend_only_plain_words(titles, ticket):
    convention = Convention.model_validate_json(learn(titles * 3).to_json())
    written = title(convention, SUMMARY, ticket=ticket, files=["core/a"])
    assert SUMMARY[1:] in written and ticket in written and "AB-1" not in written and not set(written) & set("@#{\n")
