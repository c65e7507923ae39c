import random

import pytest

from bot.ci.providers import jenkins_stages
from bot.ci.providers.jenkins_api import Build
from bot.ci.providers.jenkins_graph import graph_of
from bot.ci.providers.jenkins_stages import Stage, flattened, stage_of, units
from bot.sandbox import jenkins_stages as stand_in
from bot.sandbox.jenkins import Jenkins
from bot.settings import JenkinsBinding

GPUS = ["gfx908", "gfx90a", "gfx942", "gfx1100"]


def tree(shape, around=()):
    """A name, or a name and its children, for each stage. A stage's id is its path."""
    pairs = [(item, []) if isinstance(item, str) else item for item in shape]
    paths = [((*around, name), children) for name, children in pairs]
    return tuple(Stage("/".join(path), path, "failed", tree(children, path)) for path, children in paths)


PARALLEL = ["Build", ("Smoke", ["Fp32 gfx90a", "Fp32 Debug gfx90a", "Fp32 gfx942"]), ("Full", ["Fp32 gfx942"])]
MATRIX = [("Matrix", [(f"Matrix - GPU = '{gpu}'", ["Build", "Test"]) for gpu in ("gfx90a", "gfx942")])]


@pytest.mark.parametrize(
    ("shape", "context", "expected"),
    [
        (PARALLEL, "Jenkins - Fp32 gfx90a", "Smoke/Fp32 gfx90a"),
        (PARALLEL, "Jenkins - Fp32 Debug gfx90a", "Smoke/Fp32 Debug gfx90a"),
        (PARALLEL, "Jenkins - Fp32 gfx942", None),
        (PARALLEL, "Full / Fp32 gfx942", "Full/Fp32 gfx942"),
        (PARALLEL, "Smoke gfx90a", None),
        (PARALLEL, "Smoke", None),
        (PARALLEL, "Build", "Build"),
        (MATRIX, "test (gfx942)", "Matrix/Matrix - GPU = 'gfx942'/Test"),
        (MATRIX, "ci/gfx90a", "Matrix/Matrix - GPU = 'gfx90a'"),
        (MATRIX, "test (gfx908)", None),
        (["Build", "On gfx90a"], "Build gfx90a", "On gfx90a"),
        ([("Tests", ["Old rack", "New rack"])], "Tests gfx90a", None),
        (["Merge", "Jenkins"], "continuous-integration/jenkins/pr-merge", None),
    ],
)
def test_a_status_has_one_stage_or_none(shape, context, expected):
    stage = stage_of(context, tree(shape))
    assert (stage and stage.id) == expected


def random_shape(rng, depth=0):
    names = rng.sample(
        [f"{word} {gpu}".strip() for word in ("Build", "Test") for gpu in ("", *GPUS)], rng.randint(1, 3)
    )
    return [(name, random_shape(rng, depth + 1) if depth < 2 and rng.random() < 0.4 else []) for name in names]


@pytest.mark.parametrize("seed", range(3))
def test_no_status_or_unit_ever_reads_a_stage_of_another_gpu(seed):
    rng, matched = random.Random(seed), 0
    for _ in range(25):
        stages, gpu = tree(random_shape(rng)), rng.choice(GPUS)
        if stage := stage_of(f"Jenkins - {rng.choice(['Build', 'Test'])} {gpu}", stages):
            matched += 1
            assert {inner.gpu for inner in flattened([stage])} <= {gpu, ""}
        parts = list(units(stages, {stage.id} if stage else ()))
        assert not any(jenkins_stages.are_mixed(inner.gpu for inner in flattened([part])) for part in parts)
        read = [inner.id for inner in flattened([*parts, *filter(None, [stage])]) if not inner.children]
        assert sorted(read) == sorted(leaf.id for leaf in flattened(stages) if not leaf.children)
    assert matched


@pytest.mark.parametrize("plugin", ["graph-view", "old-graph-view", "blue-ocean"])
@pytest.mark.parametrize("job", ["widgets", "gpu/widgets/PR 1"])
def test_each_plugin_gives_every_branch_with_the_logs_of_its_inner_stages(plugin, job):
    branches = [
        stand_in.Stage(
            f"shard {n}", children=[stand_in.Stage("Build", f"built {n}"), stand_in.Stage("Test", f"ran {n}")]
        )
        for n in range(stand_in.BLUE_OCEAN_PAGE)
    ]
    stages = [stand_in.Stage("Lint"), stand_in.Stage("Tests", children=branches, parallel=True), stand_in.Stage("Pack")]
    with Jenkins(("bot", "secret")) as jenkins:
        binding = JenkinsBinding(repository="acme/widgets", url=jenkins.job_url(job), user="bot", token="secret")
        build = Build.at(jenkins.add_build(job, stages=stages).url, "acme/widgets", [binding])
        assert graph_of(build) is None
        jenkins.plugins = {plugin}
        graph = graph_of(build)
        assert [stage.title for stage in graph.stages] == ["Lint", "Tests", "Pack"]
        last = graph.stages[1].children[-1]
        assert [stage.title for stage in last.children] == ["Tests / shard 99 / Build", "Tests / shard 99 / Test"]
        assert b"".join(graph.log(last)).removeprefix(b"No logs found\n") == b"built 99\nran 99\n"
