import subprocess

from bot.git import picking
from bot.git.clone import Clone


def test_renames_modes_binaries_and_submodules_come_out_as_git_cherry_pick_makes_them(tmp_path):
    origin = tmp_path / "origin"
    origin.mkdir()

    def shell(script):
        prelude = (
            "git init -q -b main . 2>/dev/null; git config user.name 'Zoë'; git config user.email z@example.invalid\n"
        )
        return subprocess.run(
            ["bash", "-ec", prelude + script], cwd=origin, check=True, capture_output=True, text=True
        ).stdout.strip()

    sha = shell("""
        git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true
        seq 50 > old.txt; seq 100 150 > moved.txt; echo run > run.sh; printf '\\0\\1' > data.bin
        git add .; git update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,sub
        git commit -qm first
        git switch -qc release; git mv moved.txt elsewhere.txt; echo 51 >> old.txt
        git add old.txt; git commit -qm diverge
        git switch -q main; git mv old.txt new.txt; chmod +x run.sh; printf '\\0\\2' > data.bin; echo 151 >> moved.txt
        git add run.sh data.bin moved.txt
        git update-index --cacheinfo 160000,2222222222222222222222222222222222222222,sub
        git commit -qm change; git rev-parse HEAD
    """)
    clone = Clone(tmp_path / "clone.git", origin.as_uri(), lambda: "unused")
    onto = clone.tree("release").sha
    clone.fetch(sha, depth=2)
    head = picking.cherry_pick(clone.git, [picking.read_commit(clone.git, sha)], onto, ("bot", "bot@example.invalid"))
    picking.push(clone.git, head, "picked")

    show = "git log -1 --format='%T %an %ad %B'"
    assert shell(f"{show} picked") == shell(f"git switch -q release; git cherry-pick -x main >/dev/null; {show}")
