import os
import re
import subprocess
import sys

import yaml

from bot.context.runtime import Runtime
from bot.github.app import App
from bot.sandbox.stage import settings_for
from bot.store import Database
from bot.web import dashboard
from tests.tools import ROOT, require

CHART = ROOT / "deploy/helm/disablebot"


def run(tool, *arguments, **environment):
    command = [require(tool), *arguments]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_helm_chart():
    run("helm", "lint", "--strict", CHART)
    rendered = run(
        "helm", "template", "bot", CHART, "--set", "ingress.host=bot.example,roles.worker.args={--poll}"
    ).stdout
    objects = {(one["kind"], one["metadata"]["name"]): one["spec"] for one in yaml.safe_load_all(rendered) if one}
    assert objects["Deployment", "bot-worker"]["template"]["spec"]["containers"][0]["args"] == [
        "serve",
        "--role",
        "worker",
        "--poll",
    ]
    assert objects["Service", "bot"]["selector"] == objects["Deployment", "bot-web"]["template"]["metadata"]["labels"]
    assert objects["Ingress", "bot"]["rules"][0]["host"] == "bot.example"


def rendered(kind, *settings):
    text = run("helm", "template", "bot", CHART, "--set", ",".join(settings)).stdout
    return [found["spec"] for found in yaml.safe_load_all(text) if found and found["kind"] == kind]


def test_the_ingress_publishes_every_route_but_the_metrics(github, tmp_path):
    [ingress] = rendered("Ingress", "ingress.host=bot.example")

    def is_published(path):
        return any(
            path == rule["path"] or (rule["pathType"] != "Exact" and path.startswith(rule["path"].rstrip("/") + "/"))
            for rule in ingress["rules"][0]["http"]["paths"]
        )

    settings = settings_for(github, tmp_path)
    runtime = Runtime(settings, App(settings), Database(settings.database), github.now)
    pages = [route.path for route in dashboard.routes(runtime)]
    assert all(map(is_published, [*pages, "/webhook", "/setup", "/setup/done", "/healthz"]))
    assert not is_published("/metrics") and not is_published("/metrics/")


def test_the_chart_mounts_a_certificate_authority():
    web, worker = (spec["template"]["spec"] for spec in rendered("Deployment", "caConfigMap=corporate"))
    for pod in (web, worker):
        [container] = pod["containers"]
        folder = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}["ca"]
        assert {"name": "SSL_CERT_FILE", "value": f"{folder}/ca.crt"} in container["env"]
        assert {"name": "ca", "configMap": {"name": "corporate"}} in pod["volumes"]


def test_the_compose_file():
    services = yaml.safe_load(
        run("docker-compose", "-f", "deploy/compose.yaml", "config", POSTGRES_PASSWORD="x").stdout
    )["services"]
    assert services["bot"]["environment"]["PGPASSWORD"] == services["postgres"]["environment"]["POSTGRES_PASSWORD"]


def test_the_systemd_unit(tmp_path):
    unit = tmp_path / "disablebot.service"
    unit.write_text((ROOT / "deploy/disablebot.service").read_text().replace("/opt/disablebot", sys.prefix))
    assert "disablebot" not in run("systemd-analyze", "verify", unit).stderr


def test_the_workflow():
    assert not run("actionlint", ".github/workflows/ci.yml").stdout


def test_the_alerts_parse_and_use_metrics_that_exist():
    run("promtool", "check", "rules", "deploy/alerts.yaml")
    used = set(re.findall(r"disablebot_\w+", (ROOT / "deploy/alerts.yaml").read_text()))
    assert {name.removesuffix("_total") for name in used} <= set(
        re.findall(r"disablebot_\w+", (ROOT / "bot/web/health.py").read_text())
    )
