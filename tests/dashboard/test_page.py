"""The dashboard as its reader uses it."""

import csv
import re
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from support.page import (
    brush,
    card,
    clipboard,
    confirm,
    expect_drawn,
    expect_trials,
    press,
    show,
    visit_first,
)
from support.sweeps import X, column, config, script, write_sweep

RATE = {
    "parameterName": "lr",
    "type": "DOUBLE",
    "minValue": 1e-6,
    "maxValue": 1,
    "scaleType": "UNIT_LOG_SCALE",
}


def category(name, *values):
    return {"parameterName": name, "type": "CATEGORICAL", "categoricalValues": values}


def add_bowl(http):
    """Trial n of 30 has x = n/30, and the best is trial 10. Only x matters."""
    http.CreateStudy(config=config(params=[X, RATE], maxTrials=40))
    for n in range(1, 31):
        params = {"x": n / 30, "lr": 10 ** -(n * 7 % 30 / 5)}
        http.add_trial(params, {"loss": 1 + (n / 30 - 0.335) ** 2})


def test_a_live_sweep(kriger, http, page):
    body = """
        print("step=1 loss=9", flush=True)
        print("step=2 loss=8", flush=True)
        wait_for(f"speak{trial}")
        print("working\\r\\x1b[1mhalfway\\x1b[0m", flush=True)
        (folder / "model.txt").write_text("weights")
        wait_for(f"end{trial}")
        print(f"step=3 loss={4 - trial}")
    """
    page.goto(http.link)
    expect(page.get_by_text("No studies yet")).to_be_visible()
    assert http.token not in page.url
    kriger("run", write_sweep(kriger, body, maxParallelTrials=2), "--detach")
    page.get_by_role("link", name="s", exact=True).click()
    expect_trials(page, [1, 2])
    expect_drawn(card(page, "Learning curves"))
    page.get_by_label("Select trial 2").check()

    page.get_by_role("link", name="1", exact=True).click()
    log = card(page, "Log").locator("pre")
    expect(log).to_contain_text("step=2 loss=8")
    kriger.write("speak1", "")
    expect(log).to_contain_text("loss=8 halfway")
    kriger.write("end1", "")
    expect(card(page, "Metrics")).to_contain_text("loss3")
    with page.expect_download() as download:
        press(page, "Download model.txt")
    assert download.value.path().read_text() == "weights"
    press(card(page, "Artifacts"), "Preview")
    expect(card(page, "Artifacts")).to_contain_text("weights")
    page.keyboard.press("Escape")

    for name in ("speak2", "end2", "speak3", "end3"):
        kriger.write(name, "")
    expect(page.get_by_text("Completed", exact=True)).to_be_visible()
    expect_trials(page, [3, 2, 1])
    expect(page.get_by_label("Select trial 2")).to_be_checked()
    expect_drawn(card(page, "Timeline"))
    press(card(page, "Best trial"), "Copy the command")
    assert clipboard(page) in kriger("best", "s").stdout
    assert "train.py --x=" in clipboard(page)


def test_brushing_filters_the_table_and_is_in_the_link(http, page):
    add_bowl(http)
    page.goto(http.link_to("/studies/s"))
    # The upper sixth of a log axis from 1e-6 to 1, and a little more.
    brush(page, "lr", 0.005, 0.18)
    expect_trials(page, [9, 13, 22, 26, 30])
    brush(page, "x", 0.995, 0.52)
    expect_trials(page, [9, 13])
    http.add_trial({"x": 0.4, "lr": 0.5}, {"loss": 1})
    http.add_trial({"x": 0.9, "lr": 0.5}, {"loss": 1})
    expect_trials(page, [31, 9, 13])
    press(card(page, "Trials"), "x")
    expect_trials(page, [9, 31, 13])

    with page.expect_download() as download:
        press(page, "CSV")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["x"]) for row in rows] == [9 / 30, 0.4, 13 / 30]

    press(page, "Copy a link to this view")
    shared = page.context.new_page()
    shared.goto(clipboard(page))
    expect_trials(shared, [9, 31, 13])
    shared.get_by_label("Remove the filter lr").click()
    # By keyboard alone.
    shared.get_by_label("Filter by x").press("Enter")
    shared.get_by_label("At least").fill("0.45")
    shared.keyboard.press("Enter")
    expect_trials(shared, [14])


def test_the_model_and_a_comparison(http, page):
    add_bowl(http)
    page.goto(http.link_to("/studies/s?pick=10,20"))
    findings = http.ExplainStudy(name="studies/s")["findings"]
    expect(card(page, "Findings").get_by_role("listitem").first).to_contain_text(
        findings[0].split("`")[0], ignore_case=True
    )
    expect(show(page, "Importance").get_by_role("rowheader")).to_have_text(["x", "lr"])
    expect_drawn(show(page, "Contour"))
    expect_drawn(show(page, "Slices"))
    along_x = page.get_by_role("figure", name="along x")
    expect(visit_first(along_x)).to_contain_text("90% interval")

    page.keyboard.press("c")
    row = page.get_by_role("dialog").get_by_role("row", name=re.compile("^x "))
    expect(row.get_by_role("cell")).to_have_text(["0.3333", "0.6667"])
    # One dialog's going must not close the next.
    page.get_by_role("dialog").get_by_role("link", name="Trial 20").click()
    expect(card(page, "Parameters")).to_contain_text("0.6667")
    page.go_back()
    expect(row).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page).not_to_have_url(re.compile("compare"))
    history = page.get_by_role("figure", name="loss by trial")
    expect(visit_first(history)).to_contain_text("Trial 1")
    history.press("Enter")
    expect(page.get_by_role("dialog", name="Trial 1", exact=True)).to_be_visible()

    page.keyboard.press("t")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_actions(kriger, http, page):
    kriger("run", write_sweep(kriger, 'wait_for("never")', maxTrials=2), "--detach")
    page.goto(http.link_to("/studies/s/trials/1"))
    press(page.get_by_role("dialog"), "Stop")
    confirm(page, "Stop trial 1?", "Stop")
    kriger.wait_until(lambda: column(kriger, "state") == ["CANCELLED", "RUNNING"])
    press(page, "Close")

    press(page, "Stop")
    confirm(page, "Stop the study?", "Stop")
    assert column(kriger, "state") == ["CANCELLED", "QUEUED"]

    press(page, "Budget")
    page.get_by_label("Trials in all").fill("3")
    confirm(page, "Change the budget", "Change")

    press(page, "Enqueue")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("x 0 to 1").fill("7")
    press(dialog, "Enqueue")
    expect(dialog.get_by_role("alert")).to_contain_text("7")
    assert len(page.errors) == 1 and "400" in page.errors.pop()
    dialog.get_by_label("x 0 to 1").fill("0.125")
    confirm(page, "Enqueue a trial", "Enqueue")
    assert column(kriger, "params")[2] == {"x": 0.125}

    press(page, "Resume")
    confirm(page, "Resume the study", "Resume")
    kriger.wait_until(lambda: column(kriger, "state")[1] == "RUNNING")


def test_the_exported_file_needs_nothing_else(kriger, http, page):
    add_bowl(http)
    trial = http.ask()
    for loss in (9, 8, 7):
        http.ReportMetric(name=trial["name"], metrics={"loss": loss})
    http.CompleteTrial(name=trial["name"])
    kriger("export", "s", "--html", "report.html")
    kriger("shutdown")
    report = kriger.folder / "report.html"
    assert http.token not in report.read_text()

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    expect(card(page, "Best trial")).to_contain_text("Trial 10")
    expect(page.get_by_role("button", name="Enqueue")).to_have_count(0)
    expect(card(page, "Findings")).to_contain_text("loss depends")
    for title in ("History", "Learning curves", "Slices", "Contour"):
        expect_drawn(card(page, title))
    page.get_by_label("Contour's horizontal axis").select_option("lr")
    expect_drawn(page.get_by_role("figure", name="over lr and x"))
    brush(page, "x", 0.995, 0.87)
    expect(card(page, "Trials")).to_contain_text(re.compile("[23] of 31 trials"))
    page.goto(report.as_uri() + "#/studies/s/trials/31")
    expect_drawn(card(page, "Curves"))
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []


def test_an_empty_study_becomes_an_ask_and_tell_one(kriger, http, page):
    http.CreateStudy(config=config(maxTrials=9))
    kriger("export", "s", "--html", "empty.html")
    page.goto((kriger.folder / "empty.html").as_uri())
    expect(page.get_by_text("No trials yet")).to_be_visible()
    page.goto(http.link_to("/studies/s"))
    expect(page.get_by_text("kriger ask s")).to_be_visible()

    x = kriger.json("ask", "s")["params"]["x"]
    expect_trials(page, [1])
    kriger("tell", "s", 1, "loss=0.5")
    press(card(page, "Best trial"), "Copy the parameters")
    assert clipboard(page) == f'{{"x": {x}}}'
    page.keyboard.press("b")
    expect(card(page, "Attempts")).to_contain_text("a client")
    expect(card(page, "Log")).to_have_count(0)


def test_a_study_in_which_everything_failed(kriger, http, page):
    kriger("run", write_sweep(kriger, 'sys.exit("out of memory")'), check=False)
    page.goto(http.link_to("/studies/s"))
    expect(page.get_by_role("progressbar", name="3 failed")).to_be_visible()
    expect(card(page, "Best trial")).to_contain_text(re.compile("no trial", re.I))
    failures = page.get_by_role("list", name="Failures").get_by_role("listitem")
    expect(failures).to_have_text([re.compile("3 failed.*out of memory")])
    expect_drawn(card(page, "Parallel coordinates"))
    expect(visit_first(card(page, "History").get_by_role("figure"))).to_contain_text(
        "Failed"
    )
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(
        column(kriger, "reason")[0][1:20]
    )
    expect(card(page, "Log")).to_contain_text("out of memory")

    kriger("export", "s", "--html", "report.html")
    page.goto((kriger.folder / "report.html").as_uri())
    expect(failures).to_have_count(1)


def test_a_job_without_an_objective(kriger, http, page):
    study = kriger.write_study({"name": "s"}, script('print("done")'))
    kriger("run", study)
    kriger("export", "s", "--html", "report.html")
    for url in (http.link_to("/studies/s"), (kriger.folder / "report.html").as_uri()):
        page.goto(url)
        expect_trials(page, [1])
        expect(card(page, "Best trial")).to_have_count(0)
        expect_drawn(card(page, "Timeline"))


def test_a_large_study_s_charts_are_drawn_as_they_come_into_view(kriger, http, page):
    http.CreateStudy(config=config(maxTrials=5000))
    rows = [f"{n / 4000},{1 + abs(n - 3000) / 4000}" for n in range(1, 4001)]
    kriger("import", kriger.write("t.csv", "\n".join(["x,loss", *rows])), "--study=s")
    page.goto(http.link_to("/studies/s"))
    expect(card(page, "Best trial")).to_contain_text("Trial 3000")
    expect_drawn(card(page, "History"))
    expect(card(page, "Scatter").get_by_role("figure")).to_have_count(0)
    expect_drawn(show(page, "Scatter"))

    # The history is now off the screen, and catches up when it is back.
    http.add_trial({"x": 0.5}, {"loss": 0.5})
    expect(card(page, "Trials")).to_contain_text("4,001 trials")
    history = show(page, "History").get_by_role("figure")
    expect(history.locator(".axis.y text").first).to_have_text(re.compile("^0"))
    history.press("End")
    expect(history.get_by_role("status")).to_contain_text("Trial 4001")


def test_conditional_and_constant_parameters_and_a_diverged_trial(http, page):
    momentum = {**X, "when": {"parent": "opt", "values": [{"stringValue": "sgd"}]}}
    constant = {"parameterName": "n", "type": "INTEGER", "minValue": 3, "maxValue": 3}
    params = [category("opt", "adam", "sgd"), momentum, constant, category("c", "one")]
    http.CreateStudy(config=config(params=params, maxTrials=30))
    same = {"n": 3, "c": "one"}
    http.add_trial({"opt": "adam", **same}, {"loss": 1e12})
    for n in range(1, 20):
        http.add_trial({"opt": "sgd", "x": n / 20, **same}, {"loss": 1 + n / 20})
    page.goto(http.link_to("/studies/s"))
    history = card(page, "History")
    expect(history).to_contain_text("1 beyond the axis")
    expect(history.locator(".axis.y text").last).to_have_text("2")
    parallel = card(page, "Parallel coordinates")
    expect(parallel.get_by_role("button")).to_have_text(["opt", "x", "loss"])
    expect(parallel).to_contain_text("inactive")
    brush(page, "opt", 0.6, 0.9)
    expect_trials(page, [1])
    expect(show(page, "Slices").get_by_role("figure")).to_have_count(2)
    expect_drawn(show(page, "Contour"))

    press(page, "Enqueue")
    expect(page.get_by_label("x 0 to 1")).to_have_value("0.05")
    page.get_by_role("dialog").get_by_role("combobox").first.select_option("adam")
    expect(page.get_by_label("x 0 to 1")).to_be_hidden()


def test_trade_offs_limits_and_an_edited_space(kriger, http, page):
    study = config(maxTrials=9, metricConstraints=[{"metricId": "gb", "maxValue": 8}])
    spec = study["hyperparameters"]
    del spec["goal"], spec["hyperparameterMetricTag"]
    spec["metrics"] = [
        {"metricId": "accuracy", "goal": "MAXIMIZE"},
        {"metricId": "ms", "goal": "MINIMIZE"},
    ]
    http.CreateStudy(config=study)
    results = [(0.7, 10, 1), (0.9, 30, 1), (0.6, 20, 1), (0.99, 25, 9)]
    for n, (accuracy, ms, gb) in enumerate(results, 1):
        http.add_trial({"x": n / 5}, {"accuracy": accuracy, "ms": ms, "gb": gb})
    page.goto(http.link_to("/studies/s"))
    expect(card(page, "Best trials: 2 trade-offs")).to_contain_text("accuracy0.9")
    expect_drawn(card(page, "Pareto front"))
    expect(card(page, "Pareto front")).to_contain_text("Infeasible")
    expect_trials(page, [2, 1, 3, 4])
    expect(card(page, "Trials").get_by_role("img", name="Best")).to_have_count(2)
    page.get_by_label("Metric", exact=True).select_option("ms")
    expect_trials(page, [1, 3, 2, 4])

    kriger("export", "s", "--html", "report.html")
    report = page.context.new_page()
    report.goto((kriger.folder / "report.html").as_uri() + "#/studies/s?metric=m:ms")
    expect_drawn(card(report, "Pareto front"))
    expect_drawn(report.get_by_role("figure", name="Predicted ms along x"))
    report.close()

    spec["params"] = [{**X, "minValue": 0.3}]
    http.UpdateStudy(name="studies/s", config=study)
    outside = card(page, "Trials").get_by_title("outside the present search space")
    expect(outside).to_have_text("0.2")


def test_markup_and_formulas_stay_text(kriger, http, page):
    markup = "</script><img src=x onerror=alert(1)><!--"
    formula = "=HYPERLINK(1)"
    body = f"""
        print({markup!r})
        (folder / "<b>.html").write_text({markup!r})
        print("loss=1")
        if trial > 1:
            wait_for("never")
    """
    params = [category("constructor", markup, formula), X]
    study = {**config(params=params), "description": markup}
    kriger("run", kriger.write_study(study, script(body)), "--detach")
    kriger.wait_until(lambda: column(kriger, "state") == ["SUCCEEDED", "RUNNING"])
    kriger("stop", "s")
    kriger("discard", "s", 2)
    for value in (markup, formula):
        metrics = {"loss": 2, markup: 1, "__proto__": 5, "@SUM(1)": 2}
        http.add_trial({"constructor": value, "x": 0.5}, metrics)
    kriger("export", "s", "--html", "report.html")

    for url in (http.link_to("/studies/s"), (kriger.folder / "report.html").as_uri()):
        page.goto(url)
        table = card(page, "Trials")
        expect(table.get_by_role("button", name=markup)).to_be_visible()
        expect(table.get_by_role("row").nth(2)).to_contain_text(markup)
        expect(page.locator(".heading")).to_contain_text(markup)
        card(page, "History").get_by_role("figure").press("End")
        expect(card(page, "History").get_by_role("status")).to_contain_text(formula)
        expect(page.locator("img")).to_have_count(0)

    with page.expect_download() as download:
        press(page, "CSV")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        last = list(csv.DictReader(file))[2]
    assert (last["constructor"], last["'@SUM(1)"]) == ("'" + formula, "2")
    assert last["__proto__"] == "5"

    page.goto(http.link_to("/studies/s/trials/1"))
    expect(card(page, "Log")).to_contain_text(markup)
    press(card(page, "Artifacts"), "Preview")
    expect(card(page, "Artifacts")).to_contain_text(markup)
    expect(page.locator("img")).to_have_count(0)


def test_it_outlives_its_server_in_more_tabs_than_a_browser_has_connections(
    kriger, http, page
):
    http.CreateStudy(config=config())
    page.goto(http.link)
    tabs = [page.context.new_page() for _ in range(6)]
    for tab in tabs:
        tab.goto(f"{http.url}#/studies/s?pick=1")
    http.add_trial({"x": 0.1}, {"loss": 2})
    expect(page.get_by_text("1 of 3")).to_be_visible()
    for tab in tabs[1:]:
        expect_trials(tab, [1])
        tab.close()

    kriger.kill_server()
    expect(tabs[0].get_by_text("Reconnecting")).to_be_visible()
    kriger("studies")
    http.add_trial({"x": 0.2}, {"loss": 1})
    expect_trials(tabs[0], [2, 1])
    expect(tabs[0].get_by_label("Select trial 1")).to_be_checked()
    expect(page.get_by_text("2 of 3")).to_be_visible()
    assert all("net::ERR_" in error for error in page.errors)
    page.errors.clear()


def test_under_a_proxy_s_prefix_and_with_a_pasted_token(http, page):
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/user/me/kriger"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            upstream = HTTPConnection("127.0.0.1", http.port)
            path = "/" + self.path.removeprefix("/user/me/kriger").lstrip("/")
            upstream.request(self.command, path, body, dict(self.headers))
            response = upstream.getresponse()
            self.send_response(response.status)
            for header in response.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(response.read())
            return upstream.close()

        do_POST = do_GET

    for name, team in (("alpha", "vision"), ("beta", "speech")):
        http.CreateStudy(config={**config(), "name": name, "labels": {"t": team}})
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{proxy.server_port}/user/me/kriger")
        page.get_by_label("Link or token").fill(http.link)
        page.keyboard.press("Enter")
        expect(page.get_by_role("rowheader")).to_have_text(["beta", "alpha"])
        page.get_by_label("Search studies").fill("t=VIS")
        expect(page.get_by_role("rowheader")).to_have_text(["alpha"])
        page.close()
        proxy.shutdown()
